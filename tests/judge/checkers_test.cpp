// Checkers and interactors.
#include "judge/judging.h"

namespace stockade::test {
namespace {

using Checkers = Judging;

constexpr const char* guessing = R"(import sys
secret = int(open(sys.argv[1]).read())
print('start', flush=True)
for line in sys.stdin:
    if int(line) == secret:
        print('right', flush=True)
        sys.exit(42)
    print('no', flush=True)
sys.exit(43))";

constexpr const char* secret_is_five = R"("limits": {"cpu_time": "500ms"}, "cases": [{"stdin": "5"}])";

std::string times(size_t count, std::string_view piece, std::string_view separator) {
  return join(std::vector(count, piece), separator);
}

TEST_F(Checkers, GetsTheFilesAndLeavesMessages) {
  const Object checker = helper("checker", R"(import sys
given, answer, got = open(sys.argv[1]).read(), open(sys.argv[2]).read(), sys.stdin.read()
open(sys.argv[3] + 'judgemessage.txt', 'w').write(repr([given, answer, got]))
open(sys.argv[3] + 'teammessage.txt', 'w').write('close')
sys.exit(42 if got == '4\n' else 43))");
  EXPECT_THAT(request("python", "print(4)", "", checker), HasVerdict("accepted"));
  EXPECT_THAT(request("python", adder, "", checker),
              AllOf(HasVerdict("wrong_answer"), Reports("/cases/0/message", R"(['1 2\n', '3\n', '3\n'])"),
                    Reports("/cases/0/team_message", "close")));
  EXPECT_THAT(request("python", "print(4); exit(42)", "", checker), HasVerdict("runtime_error"));
}

TEST_F(Checkers, AnyOtherEndIsAJudgeError) {
  for (const auto& [source, cause] : {std::pair("exit(0)", "exited with 0"),
                                      {"import os; os.abort()", "signal 6"},
                                      {"while True: pass", "cpu_time"},
                                      {"def (", "does not compile"}}) {
    Object checker = helper("checker", source);
    checker["checker"].as_object()["limits"] = Object{{"cpu_time", 1}};
    EXPECT_THAT(request("python", adder, "", checker), IsUnscored("judge_error", "checker_failed", cause));
  }
}

TEST_F(Checkers, InteractorHoldsADialogue) {
  const auto play = [&](std::string_view solution) {
    return request("python", solution, secret_is_five, helper("interactor", guessing));
  };
  const std::string solve = "n = 0\nwhile input() != 'right':\n  n += 1\n  print(n, flush=True)\n";
  EXPECT_THAT(play(solve), HasVerdict("accepted"));
  EXPECT_THAT(play(solve + "print('goodbye' * 100000)"), HasVerdict("accepted"));
  EXPECT_THAT(play(solve + "exit(1)"), HasVerdict("runtime_error"));
  EXPECT_THAT(play(solve + "while True: pass"), HasVerdict("time_limit"));
  EXPECT_THAT(play("input(); input()"), HasVerdict("time_limit"));
}

TEST_F(Checkers, InteractorThatRejectsWhileTheSolutionWritesGivesAWrongAnswerEveryTime) {
  const std::string cases = str(R"("cases": [{}])", times(200, "{}", ","));
  const Object interactor =
      helper("interactor", "#include <stdio.h>\nint main() { getchar(); return 43; }", "c");
  EXPECT_THAT(
      request("c",
              "#include <stdio.h>\nint main() { while (puts(\"guess\") >= 0) fflush(stdout); return 1; }",
              cases, interactor),
      HasVerdicts(times(200, "wrong_answer", " ")));
}

TEST_F(Checkers, SolutionThatLeavesFirstIsNeverAJudgeError) {
  const std::string cases = str(R"("cases": [{}])", times(10, R"({"stdin": "5"})", ","));
  for (const Object& interactor :
       {helper("interactor", guessing), helper("interactor", "print(1, flush=True); input(); exit(42)"),
        helper("interactor",
               "#include <stdio.h>\nint main() { for (int i = 0; i < 99999; ++i) puts(\"a\"); "
               "fflush(stdout); getchar(); return 43; }",
               "c")}) {
    EXPECT_THAT(request("bash", "exit 0", cases, interactor), HasVerdicts(times(10, "wrong_answer", " ")));
    EXPECT_THAT(request("bash", "kill -SEGV $$", cases, interactor),
                HasVerdicts(times(10, "runtime_error", " ")));
  }
}

TEST_F(Checkers, BrokenInteractorIsAJudgeError) {
  EXPECT_THAT(request("python", "input()", secret_is_five, helper("interactor", "1 / 0")),
              IsUnscored("judge_error", "checker_failed", "ZeroDivisionError"));
  EXPECT_THAT(
      request("python", "print(5)", secret_is_five, helper("interactor", "import sys; sys.stdin.read()")),
      IsUnscored("judge_error", "checker_failed", "exited with 0"));
}

TEST_F(Checkers, RelayingALongDialogueIsNotTheSolutionsTime) {
  const Object talker =
      helper("interactor", "for n in range(20000):\n  print(n, flush=True)\n  input()\nexit(42)");
  EXPECT_THAT(request("bash", "exec cat", R"("limits": {"wall_time": "400ms"}, "cases": [{}])", talker),
              HasVerdict("accepted"));
}

TEST_F(Checkers, SlowInteractorIsNotTheSolutionsTime) {
  const Object slow = helper(
      "interactor", "import time\nwhile time.process_time() < 3: pass\nprint(1, flush=True)\nexit(42)");
  EXPECT_THAT(request("bash", "read line", secret_is_five, slow), HasVerdict("accepted"));
}

TEST_F(Checkers, SleepingInteractorIsNotTheSolutionsTime) {
  const Object sleepy = helper("interactor", "sleep 2; echo 1; exit 42", "bash");
  EXPECT_THAT(request("bash", "read line", R"("limits": {"wall_time": "500ms"}, "cases": [{}])", sleepy),
              HasVerdict("accepted"));
}

TEST_F(Checkers, InteractorWithAnEventLoopIsNotTheSolutionsTime) {
  const Object timer = helper("interactor", "read -t 2 line; echo 1; exit 42", "bash");
  const Object stuck = helper("interactor", "import select; select.select([0], [], [])", "python");
  const char* limits = R"("limits": {"wall_time": "500ms"}, "cases": [{}])";
  EXPECT_THAT(request("bash", "read line", limits, timer), HasVerdict("accepted"));
  EXPECT_THAT(request("bash", "read line", limits, stuck), HasVerdict("time_limit"));
}

TEST_F(Checkers, SolutionThatAnswersAndThenSleepsGetsNoMoreTime) {
  const Object seven = helper("interactor", "read word; exit $((word == 7 ? 42 : 43))", "bash");
  const char* limits = R"("limits": {"wall_time": "1s"}, "cases": [{}])";
  ASSERT_THAT(request("bash", "echo 7; exec >&-", limits, seven), HasVerdict("accepted"));
  EXPECT_THAT(request("bash", "echo 7; exec >&-; sleep 8", limits, seven), HasVerdict("time_limit"));
}

TEST_F(Checkers, SolutionAndInteractorShareTheirPipes) {
  const Object comparer =
      helper("interactor", "read pipe; test $pipe = $(readlink /proc/$$/fd/0) && exit 42; exit 43", "bash");
  EXPECT_THAT(request("bash", "pipe=$(readlink /proc/$$/fd/1); echo $pipe", R"("cases": [{}])", comparer),
              HasVerdict("accepted"));
}

TEST_F(Checkers, EndlessDialogueEndsAtTheSolutionsOwnLimit) {
  const Object refuser = helper("interactor", "while read word; do echo no; done; exit 43", "bash");
  EXPECT_THAT(request("bash", "while echo '?'; do read word; done",
                      R"("limits": {"cpu_time": "200ms", "wall_time": "60s"}, "cases": [{}])", refuser),
              AllOf(HasVerdict("time_limit"), Reports("/cases/0/outcome/status", "cpu_time_limit")));
}

}  // namespace
}  // namespace stockade::test
