// Problem packages in the Kattis/ICPC format.
#include "judge/judging.h"

namespace stockade::test {
namespace {

class Packages : public Judging {
 protected:
  void legacy(std::string_view settings) const { write("p/problem.yaml", str("name: Echo\n{}\n", settings)); }
  void current(std::string_view settings) const {
    legacy(str("problem_format_version: 2025-09\n{}", settings));
  }

  // Each case's input, and its answer, is the last part of its name.
  void echo_cases(std::string_view names) const {
    for (const std::string_view name : split(names, ' ')) {
      const std::string word = str("{}\n", name.substr(name.rfind('/') + 1));
      add_case(str("p/data/{}", name), word, word);
    }
  }

  // An echo, but for the inputs that match `wrong`.
  static std::string echo_but(std::string_view wrong, std::string_view instead = "echo") {
    return str("read word; case $word in {}) {};; *) echo $word;; esac", wrong, instead);
  }

  Printed submit(std::string_view script, std::string_view flags = "") const {
    write("solution.sh", script);
    return judge(str("{} p solution.sh", flags));
  }

  void validator(std::string_view path, std::string_view body) const {
    write(str("p/{}", path),
          str("import os, sys\n_, given, answer, feedback, *flags = sys.argv\nos.chdir(feedback)\n{}", body));
  }
};

TEST_F(Packages, HaveTheFormatsDefaultsAndOrder) {
  legacy("");
  echo_cases("secret/b secret/10 secret/9 secret/a/x sample/z");
  EXPECT_THAT(submit("tr a-z A-Z"),
              AllOf(HasVerdict("accepted"), Reports("/limits/memory", "2147483648"),
                    Reports("/limits/output", "8388608"), Reports("/time_limit_source", "default"),
                    Reports("/cases/0/name", "sample/z"), Reports("/cases/1/name", "secret/10"),
                    Reports("/cases/3/name", "secret/a/x")));
  current("limits: {time_limit: 1.5, memory: 64, code: 1}");
  EXPECT_THAT(submit("cat"),
              AllOf(Reports("/limits/cpu_time", "1.5"), Reports("/limits/memory", "67108864")));
  EXPECT_THAT(submit("cat", "--memory 32M"), Reports("/limits/memory", "33554432"));
  EXPECT_THAT(submit("cat #" + std::string(1_KiB, '.')),
              AllOf(HasVerdict("compile_error"), Reports("/message", HasSubstr("code limit"))));
}

TEST_F(Packages, DefaultValidatorTakesItsFlags) {
  legacy("validator_flags: case_sensitive");
  echo_cases("secret/near/1.0 secret/spaced/a");
  write("p/data/secret/near/testdata.yaml", "output_validator_flags: float_tolerance 0.1");
  write("p/data/secret/spaced/testdata.yaml", "output_validator_flags: space_change_sensitive");
  EXPECT_THAT(submit(echo_but("1.0", "echo 1.05")), HasVerdicts("accepted accepted"));
  EXPECT_THAT(submit("tr a0 A5"), HasVerdicts("wrong_answer wrong_answer"));
  EXPECT_THAT(submit("sed 's/$/ /'"), HasVerdicts("accepted wrong_answer"));
}

TEST_F(Packages, CustomValidatorGetsArgumentsAndConstants) {
  current("constants: {verdict: 42}");
  echo_cases("secret/a secret/b");
  write("p/data/secret/test_group.yaml", "output_validator_args: [from group]\nargs: [from, group]");
  write("p/data/secret/b.yaml", "output_validator_args: [own]");
  validator("output_validator/check.py", "exit({{verdict}} if flags == [input()] else 43)");
  EXPECT_THAT(submit("echo \"$@\""), HasVerdicts("accepted wrong_answer"));
}

TEST_F(Packages, ValidatorMayBringItsOwnScripts) {
  legacy("validation: custom\nvalidator_flags: one two");
  echo_cases("secret/a");
  write("p/output_validators/v/build", "#!/bin/sh\r\ncc -o run check.c\r\n");
  write("p/output_validators/v/check.c", "int main(int count) { return count == 6 ? 42 : 43; }");
  EXPECT_THAT(submit("true"), HasVerdict("accepted"));
}

TEST_F(Packages, IncludedFilesAndCaseFilesAreInTheWorkingDirectory) {
  current("languages: [bash, python3]");
  echo_cases("secret/a");
  write("p/include/default/word", "a");
  write("p/include/python3/__main__.py", "import solution\nprint(solution.word)");
  write("solution.py", "word = 'a'");
  EXPECT_THAT(judge("p solution.py"), HasVerdict("accepted"));
  EXPECT_THAT(submit("touch new 2>/dev/null || cat word"), HasVerdict("accepted"));
  write("p/data/secret/a.files/word", "b");
  EXPECT_THAT(submit("tr b a <word; grep -q b word"), HasVerdict("accepted"));
  EXPECT_THAT(submit("", "--language c"), IsUnscored("rejected", "invalid_request", "allows only"));
}

TEST_F(Packages, IncludedDriverBeatsTheSubmissionsOwnMain) {
  legacy("");
  echo_cases("secret/a");
  write("p/include/java/Grader.java",
        "public class Grader { public static void main(String[] a) { System.out.print(Own.word); } }");
  write("Own.java", "public class Own { static char word = 'a'; public static void main(String[] a) {} }");
  EXPECT_THAT(judge("p Own.java"), HasVerdict("accepted"));
}

TEST_F(Packages, MultiPassCarriesOnlyWhatTheValidatorPassesOn) {
  echo_cases("secret/a");
  validator("output_validator/check.py", R"(word = input()
with open('judgemessage.txt', 'a') as log: log.write(word + ' ')
if len(word) < 4: open('nextpass.in', 'w').write(word + '\n')
exit(42))");
  const char* grow = "read word; echo ${word}x$(ls /tmp); touch /tmp/memory";
  current("type: multi-pass\nlimits: {validation_passes: 3}");
  EXPECT_THAT(submit(grow), AllOf(HasVerdict("accepted"), Reports("/cases/0/message", "ax axx axxx")));
  current("type: multi-pass");
  EXPECT_THAT(submit(grow), IsUnscored("judge_error", "checker_failed", "more than 2 passes"));
}

TEST_F(Packages, InteractiveInEitherVersion) {
  echo_cases("secret/a");
  validator("output_validators/talk.py", "print('ping', flush=True)\nexit(42 if input() == 'ping' else 43)");
  legacy("validation: custom interactive");
  EXPECT_THAT(submit("head -n 1"), HasVerdict("accepted"));
  legacy("problem_format_version: 2023-07-draft\ntype: [pass-fail, interactive]");
  EXPECT_THAT(submit("echo a"), HasVerdict("wrong_answer"));
}

TEST_F(Packages, LegacyGroupsScoreAndBreak) {
  legacy("type: scoring");
  echo_cases("sample/s secret/g1/a secret/g1/b secret/g2/c secret/g2/d");
  write("p/data/testdata.yaml", "on_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample");
  write("p/data/secret/testdata.yaml", "grader_flags: accept_if_any_accepted");
  write("p/data/secret/g1/testdata.yaml", "on_reject: break\ngrader_flags: min\naccept_score: 30");
  write("p/data/secret/g2/testdata.yaml", "grader_flags: sum\naccept_score: 35");
  EXPECT_THAT(submit("cat"),
              AllOf(HasVerdict("accepted"), Reports("/points", "100.0"), Reports("/score", "1.0")));
  EXPECT_THAT(
      submit(echo_but("a")),
      AllOf(HasVerdicts("accepted wrong_answer skipped accepted accepted"), HasVerdict("wrong_answer"),
            Reports("/score", "0.7"), Reports("/max_points", "100.0"),
            Reports("/groups/2",
                    R"({"name":"secret/g1","verdict":"wrong_answer","points":0.0,"max_points":30.0})")));
  EXPECT_THAT(submit("if ("), AllOf(HasVerdict("compile_error"), Reports("/points", "0.0")));
}

TEST_F(Packages, CurrentGroupsScoreAndDependOnEachOther) {
  current("type: scoring");
  echo_cases("sample/s secret/g1/a secret/g1/b secret/g2/c secret/g2/d secret/g2/e secret/g3/f");
  write("p/data/secret/g1/test_group.yaml", "max_score: 20");
  write("p/data/secret/g2/test_group.yaml", "max_score: 50\nscore_aggregation: sum");
  write("p/data/secret/g3/test_group.yaml", "max_score: 30\nrequire_pass: secret/g1");
  EXPECT_THAT(submit(echo_but("s")), Reports("/points", "100.0"));
  EXPECT_THAT(submit(echo_but("a")), AllOf(Reports("/points", "50.0"), Reports("/cases/6/verdict", "skipped"),
                                           Reports("/groups/4/verdict", "skipped")));
  EXPECT_THAT(submit(echo_but("c|d|e")), Reports("/score", "0.5"));
}

TEST_F(Packages, GroupThatNeedsTheSamplesRunsIfThereAreNone) {
  current("type: scoring");
  echo_cases("secret/a");
  write("p/data/sample/.keep", "");
  write("p/data/secret/test_group.yaml", "require_pass: sample");
  EXPECT_THAT(submit("cat"), Reports("/points", "100.0"));
  EXPECT_THAT(submit("true"), Reports("/verdict", "wrong_answer"));
}

TEST_F(Packages, SmallFileCannotGrowWithoutEnd) {
  std::string aliases;
  std::string blanks;
  for (int i = 0; i < 1000; ++i) aliases += "*a, ", blanks += "{{a}}";
  echo_cases("secret/a");
  current(str("license: &a {}\nkeywords: [{}]", std::string(100'000, 'x'), aliases));
  EXPECT_THAT(submit("cat"), Fails(2, "aliases"));
  ASSERT_THAT(sh("rm p/problem.yaml"), Prints(""));
  current(str("constants: {{a: {}}}", std::string(100'000, 'x')));
  write("p/data/secret/test_group.yaml", "# " + blanks);
  EXPECT_THAT(submit("cat"), Fails(2, "constants"));
}

TEST_F(Packages, ValidatorsScoresAreChecked) {
  current("type: scoring");
  echo_cases("secret/a secret/b");
  validator("output_validator/check.py",
            "name, score = input().split()\nopen(name, 'w').write(score)\nexit(42)");
  EXPECT_THAT(submit("echo score_multiplier.txt 0.5"), Reports("/points", "50.0"));
  EXPECT_THAT(submit("echo score.txt 10"), Reports("/score", "0.2"));
  for (const char* given : {"score.txt 51", "score.txt nan", "score_multiplier.txt 2"})
    EXPECT_THAT(submit(str("echo {}", given)), IsUnscored("judge_error", "checker_failed", "score")) << given;
  write("p/data/secret/test_group.yaml", "max_score: unbounded");
  EXPECT_THAT(submit("echo score.txt 700"),
              AllOf(Reports("/points", "1400.0"), Reports("/max_points", "null")));
}

TEST_F(Packages, TimeLimitFollowsTheSlowestAcceptedSubmission) {
  echo_cases("secret/a");
  write("p/submissions/accepted/quick.sh", "cat");
  write("p/submissions/accepted/slow.py",
        "import time\nwhile time.process_time() < 0.41: pass\nprint(input())");
  write("p/submissions/accepted/old.py", "#!/usr/bin/env python2\nprint raw_input()");
  legacy("");
  EXPECT_THAT(submit("cat"),
              AllOf(Reports("/limits/cpu_time", "3.0"), Reports("/time_limit_source", "inferred")));
  current("limits: {time_resolution: 0.75}");
  EXPECT_THAT(submit("cat"), Reports("/limits/cpu_time", "1.5"));
  legacy("");
  write("p/.timelimit", "7\n");
  EXPECT_THAT(submit("cat"),
              AllOf(Reports("/limits/cpu_time", "7.0"), Reports("/time_limit_source", "stated")));
}

TEST_F(Packages, WhatIsNotSupportedIsRefusedByName) {
  echo_cases("secret/a");
  for (const auto& [settings, named] : {std::pair("type: submit-answer", "submit-answer"),
                                        {"problem_format_version: 2031-01", "2031-01"},
                                        {"grading: {objective: min}", "objective"},
                                        {"limits: {memroy: 3}", "memroy"},
                                        {"validation: custom", "output validator"},
                                        {"validator_flags: ignore_order", "ignore_order"},
                                        {"limits: [", "not valid YAML"},
                                        {"limits: {memory: lots}", "memory"}}) {
    legacy(settings);
    EXPECT_THAT(submit("cat"), AllOf(HasVerdict("rejected"), Fails(2, named))) << settings;
  }
  legacy("type: scoring");
  write("p/data/testdata.yaml", "grading: custom");
  EXPECT_THAT(submit("cat"), IsUnscored("rejected", "invalid_request", "no program in graders"));
  write("p/static_validator/check.py", "");
  EXPECT_THAT(submit("cat"), IsUnscored("rejected", "unsupported", "static_validator"));
}

TEST_F(Packages, VerifyHoldsEachSubmissionToItsFolder) {
  current("limits: {time_limit: 0.2}");
  echo_cases("secret/a secret/b");
  write("p/submissions/accepted/right.sh", "cat");
  write("p/submissions/accepted/unknown.cob", "STOP RUN.");
  write("p/submissions/other/any.sh", "true");
  write("p/submissions/run_time_error/crash.sh", echo_but("b", "exit 1"));
  write("p/submissions/time_limit_exceeded/slow.sh", echo_but("b", "while :; do :; done"));
  write("p/submissions/wrong_answer/wrong.sh", echo_but("b"));
  EXPECT_THAT(
      stockade("verify --json", "p"),
      AllOf(Prints(testing::_), Reports("/submissions/0/path", "accepted/right.sh"),
            Reports("/submissions/0/matches", "true"), Reports("/submissions/1/matches", "null"),
            Reports("/submissions/2/matches", "null"), Reports("/submissions/3/expected", "run_time_error"),
            Reports("/submissions/3/verdict", "runtime_error")));

  write("p/submissions/submissions.yaml", "'{wrong_answer,other}/*.sh':\n  secret/b:\n    permitted: [AC]");
  EXPECT_THAT(stockade("verify --json", "p"),
              AllOf(Fails(1, ""), Reports("/submissions/2/matches", "false"),
                    Reports("/submissions/5/reason", "secret/b is wrong_answer")));
  write("p/submissions/submissions.yaml", "");
  write("p/submissions/wrong_answer/wrong.sh", "cat");
  EXPECT_THAT(stockade("verify", "p").out,
              AllOf(testing::ContainsRegex("WRONG +accepted .* wrong_answer/wrong.sh"),
                    HasSubstr("3 as promised, 1 not, 2 unchecked")));
}

TEST_F(Packages, FilesThatWouldBeIgnoredAreRefused) {
  echo_cases("secret/a");
  for (const auto& [file, content] : {std::pair("problem.yml", "validator_flags: float_tolerance 0.01"),
                                      {"domjudge-problem.ini", "special_compare='float'"},
                                      {"data/secret/checker.cpp", ""},
                                      {"checker.py", ""},
                                      {"data/secret/b.in.txt", ""}}) {
    ASSERT_THAT(submit("cat"), HasVerdict("accepted"));
    const std::string path = write(str("p/{}", file), content);
    EXPECT_THAT(submit("cat"), AllOf(HasVerdict("rejected"), Reports("/error/message", HasSubstr(file))));
    unlink(path.c_str());
  }
}

TEST_F(Packages, CheckerUnderAnotherNameIsRefused) {
  echo_cases("secret/a");
  current("");
  for (const char* folder : {"checker", "output_validater"}) {
    ASSERT_THAT(submit("cat"), HasVerdict("accepted"));
    write(str("p/{}/check.py", folder), "exit(43)");
    EXPECT_THAT(submit("cat"), AllOf(HasVerdict("rejected"), Reports("/error/message", HasSubstr(folder))));
    sh(str("rm -r p/{}", folder));
  }
}

TEST_F(Packages, WhatTheFormatsToolsTakeIsJudged) {
  legacy("type: scoring");
  echo_cases("secret/a");
  write("p/data/secret/testdata.yaml", "grader_flags: no_errors\naccept_score: 2\naccept_score: 3");
  write("p/output_validators/validator.cpp.template", "int main() {}");
  EXPECT_THAT(submit("cat"), AllOf(HasVerdict("accepted"), Reports("/points", "3.0")));
}

TEST_F(Packages, LegacyScoreOfARejectedRootIsIgnored) {
  legacy("type: scoring");
  echo_cases("secret/a secret/b");
  EXPECT_THAT(submit(echo_but("b")), AllOf(Reports("/points", "0.0"), Reports("/score", "0.0")));
  write("p/data/testdata.yaml", "grader_flags: accept_if_any_accepted");
  EXPECT_THAT(submit(echo_but("b")), Reports("/points", "1.0"));
}

TEST_F(Packages, StandardErrorCountsOnlyWhereTheFormatSays) {
  echo_cases("secret/a");
  const char* noisy = "head -c 2M /dev/zero >&2; cat";
  legacy("limits: {output: 1}");
  EXPECT_THAT(submit(noisy), AllOf(HasVerdict("accepted"), Reports("/cases/0/outcome/truncated", "true")));
  EXPECT_THAT(submit("head -c 2M /dev/zero"), HasVerdict("output_limit"));
  current("limits: {output: 1}");
  EXPECT_THAT(submit(noisy), HasVerdict("output_limit"));
}

TEST_F(Packages, OutputLimitThatIsNotStatedLeavesRoomForTheAnswer) {
  echo_cases("secret/a");
  legacy("");
  const char* large = "yes | head -c 9M";
  EXPECT_THAT(submit(large), HasVerdict("output_limit"));
  std::string answer(9_MiB, '\n');
  for (size_t at = 0; at < answer.size(); at += 2) answer[at] = 'y';
  write("p/data/secret/a.ans", answer);
  EXPECT_THAT(submit(large), HasVerdict("accepted"));
  EXPECT_THAT(submit("yes | head -c 37M"), HasVerdict("output_limit"));
  legacy("limits: {output: 8}");
  EXPECT_THAT(submit(large), HasVerdict("output_limit"));
}

TEST_F(Packages, EverySubmissionThatMustNotTimeOutBoundsTheLimit) {
  current("limits: {time_resolution: 0.25}");
  echo_cases("secret/a");
  write("p/submissions/accepted/quick.sh", "cat");
  write("p/submissions/wrong_answer/slow.py", "import time\nwhile time.process_time() < 0.5: pass");
  const auto limit = [&] { return submit("cat").json().at("limits").at("cpu_time").as_double(); };
  EXPECT_THAT(limit(), Ge(1.0));
  write("p/submissions/submissions.yaml", "wrong_answer: {use_for_time_limit: false}");
  EXPECT_THAT(limit(), Le(0.5));
}

TEST_F(Packages, VerifyThatJudgesNothingFails) {
  legacy("");
  echo_cases("secret/a");
  write("p/submissions/accepted/a.unknown", "");
  EXPECT_THAT(stockade("verify", "p"), Fails(2, "no submission could be checked"));
}

}  // namespace
}  // namespace stockade::test
