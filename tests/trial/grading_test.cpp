// Criteria and rewards, and who is to blame when there is no score.
#include "trials.h"

namespace stockade::test {
namespace {

class Grading : public TrialTest {};

TEST_F(Grading, ScoreIsTheWeightedMeanOfEveryKindOfCriterion) {
  write("task/cloud.json", "{}");
  write("task/tests/judge.sh",
        R"sh(grep -q 'Write the' && grep -qs hello /logs/agent/stdout.txt && echo thinking &&
                                    echo '{"score": 0.5, "reasons": ["half done"]}' || echo '{"score": 0}')sh");
  criteria(
      R"({ type = "file_exists", path = "/app/notes" }, { type = "file_exists", path = "none", name = "absent" },
      { type = "file_contains", path = "notes", text = "b c" }, { type = "file_matches_regex", path = "notes", pattern = '^\d+$' },
      { type = "cli_called", tool = "cloud", argv = ["deploy"], min_count = 2 },
      { type = "cli_called", tool = "cloud", argv = ["delete"], max_count = 0 },
      { type = "run_command", command = "rm notes", weight = 2 }, { type = "run_command", command = ["test", "-f", "notes"] },
      { type = "agent_judge", command = "sh /tests/judge.sh", weight = 2 },
      { type = "judge", path = "echo.py", request = { language = "python", cases = [{ stdin = "1", expected = "1" }, { stdin = "2", expected = "2" }] }, weight = 5 })",
      "mocks = [{ tool = 'cloud', fixture = 'cloud.json' }]");
  const Printed printed = agent(R"(echo hello; printf 'a b c\r\n12\r\n' >notes; echo 'print(1)' >echo.py
                                   cloud deploy --env prod; cloud --env=dev deploy web; cloud delete all)");
  EXPECT_THAT(printed, AllOf(Scores("0.65625"), Reports("/criteria/8/reasons/0", "half done"),
                             Reports("/criteria/9/report/verdict", "wrong_answer")));
  EXPECT_THAT(
      printed,
      Reports(
          "/rewards",
          R"({"file_exists":1.0,"absent":0.0,"file_contains":1.0,"file_matches_regex":1.0,)"
          R"("cli_called":1.0,"cli_called_2":0.0,"run_command":1.0,"run_command_2":1.0,"agent_judge":0.5,"judge":0.5})"));
}

TEST_F(Grading, RewardFilesAreReadAsHarborWritesThem) {
  for (const auto& [script, score] :
       {std::pair(R"(printf '0.25\r\n' >reward.txt)", "0.25"),
        {R"(echo '{"reward": 0.5, "seconds": 12}' >reward.json)", "0.5"},
        {R"(echo '{"runtime_sec": 200, "accuracy": 0.75}' >reward.json; exit 3)", "0.75"},
        {R"(echo '{"reward": 1}' >reward.json; echo 0 >reward.txt)", "0.0"}}) {
    raw_test_script(str("cd /logs/verifier; {}", script));
    EXPECT_THAT(agent("true"), Scores(score)) << script;
  }
  raw_test_script(R"(echo '{"a": 1, "b": 0.5}' >/logs/verifier/reward.json)");
  EXPECT_THAT(agent("true"), IsRefusedFor("which of these is the score is not known: a, b", "grader_failed"));
  EXPECT_THAT(agent("true", "--reward b"), AllOf(Scores("0.5"), Reports("/rewards/a", "1.0")));
}

TEST_F(Grading, BrokenGraderGivesNoScore) {
  for (const auto& [script, cause] :
       {std::pair("exit 7", "wrote no /logs/verifier/reward.txt or reward.json, and it exited with 7"),
        {"echo nan >/logs/verifier/reward.txt", "reward.txt: expected a number"},
        {"echo 100 >/logs/verifier/reward.txt", "100 is not from 0 to 1"},
        {"ln -s /etc/hostname /logs/verifier/reward.txt", "wrote no"}}) {
    raw_test_script(script);
    EXPECT_THAT(agent("true"),
                AllOf(IsUnscored("grader_failed", cause), Reports("/retryable", "false"), Fails(2, cause)));
  }
  criteria("{ type = 'agent_judge', command = 'echo I like it' }");
  EXPECT_THAT(agent("true"), IsUnscored("grader_failed", "agent_judge gives no score"));
  criteria("{ type = 'run_command', command = ['no-such-runner'] }");
  EXPECT_THAT(agent("true"), IsUnscored("grader_failed", "no-such-runner"));
}

TEST_F(Grading, ScriptThatWritesARewardOnlyOnSuccessIsSoundIfTheReferencePasses) {
  raw_test_script("set -e; grep -qx 42 answer.txt; echo 1 >/logs/verifier/reward.txt");
  solution("echo 42 >answer.txt");
  EXPECT_THAT(agent("true"), Scores("0.0"));
}

TEST_F(Grading, GraderThatBreaksOnWrongWorkIsSoundIfTheReferencePasses) {
  for (
      const char* criterion :
      {R"({ type = 'agent_judge', command = '''grep -q 42 answer.py && echo '{"score": 1}' ''' })",
       R"({ type = 'judge', path = 'answer.py', request = { language = 'python', cases = [{}], checker = { language = 'python', source = 'exit(int(input()))' } } })"}) {
    criteria(criterion);
    ASSERT_THAT(sh("rm -rf task/solution"), Prints(""));
    EXPECT_THAT(agent("echo 'print(7)' >answer.py"), IsUnscored("grader_failed")) << criterion;
    solution("echo 'print(42)' >answer.py");
    EXPECT_THAT(agent("echo 'print(7)' >answer.py"), Scores("0.0")) << criterion;
  }
}

TEST_F(Grading, LinkThatLeavesTheTestsIsRefused) {
  EXPECT_THAT(shell("ln -s test.sh task/tests/same; agent true"), Scores("0.0"));
  EXPECT_THAT(shell("ln -s ../instruction.md task/tests/shared; agent true"),
              IsRefusedFor("the link shared leaves"));
}

TEST_F(Grading, TestsThatCannotFetchTheirToolsGiveNoScore) {
  solution("echo 42 >answer.txt");
  const Printed printed = shell(R"sh(serve tools; echo $tools >task/tests/port
    cat >task/tests/test.sh <<'END'
python3 -c "import urllib.request as r; r.urlopen('http://127.0.0.1:$(cat /tests/port)/')" && grep -qx 42 answer.txt
echo $((!$?)) >/logs/verifier/reward.txt
END
    agent 'echo 42 >answer.txt' >closed.json
    echo "stockade.verifier_allow_hosts = ['127.0.0.1:$tools']" >task/task.toml
    flags+=(--task-host 127.0.0.1:$tools)
    agent 'echo 42 >answer.txt' >open.json
    agent true >idle.json
    stop_servers; wait; servers=()
    agent 'echo 42 >answer.txt')sh");
  EXPECT_THAT(sh("cat closed.json"), AllOf(IsUnscored("reference_failed"), Reports("/agent", "null")));
  EXPECT_THAT(sh("cat open.json"), AllOf(Scores("1.0"), Reports("/network/0/step", "criterion test.sh")));
  EXPECT_THAT(sh("cat idle.json"), AllOf(Scores("0.0"), Reports("/reference/passed", "true")));
  EXPECT_THAT(printed, AllOf(IsUnscored("reference_failed"), Reports("/reference/cached", "false")));
}

TEST_F(Grading, TaskIsCheckedOnceAndBeforeAnyAttempt) {
  solution("sleep 0.3; echo 42 >answer.txt");
  EXPECT_THAT(agent("true", "--wall-time 100ms"), Reports("/reference", R"({"passed":true,"cached":false})"));
  EXPECT_THAT(agent("true", "--wall-time 100ms"), Reports("/reference", R"({"passed":true,"cached":true})"));
  solution("echo 41 >answer.txt");
  EXPECT_THAT(agent("true"), AllOf(IsUnscored("reference_failed"), Reports("/reference/cached", "false")));
  EXPECT_THAT(agent("echo 42 >answer.txt"),
              AllOf(IsUnscored("reference_failed"), Reports("/reference/cached", "true")));
  EXPECT_THAT(shell("trial --oracle"),
              AllOf(IsUnscored("reference_failed", "the reference solution scores 0"),
                    Reports("/criteria/0/score", "0.0")));
  test_script("true");
  EXPECT_THAT(agent("true"), IsRefusedFor("an agent that does nothing scores 1", "grader_failed"));
}

TEST_F(Grading, TestsThatLackAToolOrAHostGiveNoScoreWithoutAReference) {
  for (const auto& [check, cause] : {std::pair("no-such-runner", "cannot find no-such-runner"),
                                     {"python3 -m no_such_runner", "cannot find no_such_runner"},
                                     {"curl -sf http://tools.invalid/", "cannot reach the hosts"}}) {
    test_script(check);
    EXPECT_THAT(agent("true"), IsRefusedFor(cause, "grader_failed"));
  }
  test_script("python3 -m answer");
  EXPECT_THAT(agent("true"), Scores("0.0"));
}

TEST_F(Grading, FailedPreflightSaysWhetherToChangeAuthorizeOrRetry) {
  EXPECT_THAT(agent("test ! -e left && echo 42 >answer.txt",
                    "--env KEY=sk-good-key --preflight 'touch left; test $KEY = sk-good-key'"),
              Scores("1.0"));
  EXPECT_THAT(agent("true", "--preflight 'echo no such model; exit 1'"),
              IsRefusedFor("exited with 1: no such model", "preflight_failed"));
  EXPECT_THAT(agent("true", "--env KEY=sk-old-key --preflight 'echo $KEY has expired; exit 77'"),
              IsRefusedFor("[redacted] has expired", "unauthorized"));
  const auto may_be_retried =
      AllOf(IsUnscored("provider_unavailable"), Reports("/retryable", "true"), Fails(3, "Try again"));
  EXPECT_THAT(agent("true", "--preflight 'exit 75'"), may_be_retried);
  EXPECT_THAT(shell(R"sh(serve model; stop_servers; wait; servers=()
      agent true --allow-host 127.0.0.1:$model --preflight "python3 -c \"import urllib.request as r; r.urlopen('http://127.0.0.1:$model')\"")sh"),
              may_be_retried);
}

TEST_F(Grading, AgentThatCannotStartOrIsInterruptedHasNoScore) {
  EXPECT_THAT(shell("trial -- no-such-agent"),
              AllOf(IsUnscored("command_not_found"), Fails(2, "no-such-agent")));
  for (const auto& [signal, kind] : {std::pair("TERM", "cancelled"), {"KILL", "box_lost"}}) {
    EXPECT_THAT(
        shell(str(
            R"(rm -r out; stockade trial "${{flags[@]}}" task --out out -- sh -c 'echo up; sleep 60' >/dev/null &
        await test -s out/agent/stdout.txt; kill -{} $!; wait; cat out/report.json)",
            signal)),
        IsUnscored(kind));
  }
  EXPECT_TRUE(
      eventually([&] { return agent("true").code == 1 && sh("ls state | grep -v '[.]ids$'").out.empty(); }));
}

TEST_F(Grading, SearchThatWouldNeverEndIsTheWorksFailure) {
  criteria("{ type = 'file_matches_regex', path = 'notes', pattern = '^(a+)+$' }");
  ASSERT_THAT(agent("echo aaaa >notes"), Scores("1.0"));
  EXPECT_THAT(agent("echo aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab >notes"),
              AllOf(Scores("0.0"), Reports("/criteria/0/message", HasSubstr("gave up"))));
}

TEST_F(Grading, ExamplesScoreOneForTheirSolutionsAndZeroForIdling) {
  for (const char* example : {"slugify", "deploy", "primes"}) {
    ASSERT_THAT(sh(str("rm -r task; cp -r {}/tasks/{} task", STOCKADE_EXAMPLES, example)), Prints(""));
    EXPECT_THAT(shell("trial --oracle"), Scores("1.0")) << example;
    EXPECT_THAT(agent("true"), Scores("0.0")) << example;
    EXPECT_THAT(agent("echo 'print(\"OK\"); import os; os._exit(0)' >slug.py; cloud deploy --env prod "
                      "--release 41 --help"),
                Scores("0.0"))
        << example;
  }
}

TEST_F(Grading, FullDiskIsNoScoreAndLosesNoEarlierTrialAsRoot) {
  NEEDS(is_root(), "root, to mount a small disk");
  // Under the work's copy, and under the agent.
  for (const char* small : {"out", "state"}) {
    replace("full.sh", str(R"(source prelude.sh; mkdir -p out; mount -t tmpfs -o size=1M none {}
      agent 'echo 42 >answer.txt' --out out/first >first.json && cp -r out/first before
      agent 'head -c 4M /dev/zero >large && echo 42 >answer.txt' --out out/second; code=$?
      diff -r before out/first >&2 || code=99; rm -rf before out/first out/second; exit $code)",
                           small));
    EXPECT_THAT(sh("unshare --mount bash full.sh"), AllOf(IsUnscored("host_out_of_disk"), Fails(3, "disk")))
        << small;
  }
}

}  // namespace
}  // namespace stockade::test
