// The answer key stays out, on every backend.
#include <set>

#include "trials.h"

namespace stockade::test {
namespace {

class Secrecy : public TrialTest {
 protected:
  // Where the image lets the agent be root, so does the backend.
  static bool has_root() {
    return setting("STOCKADE_TEST_BACKEND") == "docker" || !setting("STOCKADE_TEST_NAMESPACE").empty();
  }
};

TEST_F(Secrecy, PryingAgentFindsOnlyTheCanaryInItsWorkspace) {
  settings(R"(# CANARY-settings
    [verifier]
    env = { PLAIN = "CANARY-verifier", KEY = "${WITHHELD}" }
    [stockade]
    bundles = [{ source = "plugin", target = "/opt/skills/one" }]
    criteria = [{ type = "file_contains", path = "answer.txt", text = "CANARY-criterion" }]
    [[stockade.mocks]]
    tool = "cloud"
    fixture = "mocks/cloud.json"
    passthrough = [["docs", "ask"]]
    command = ["sh", "-c", "echo $TOKEN; test -f ~/credentials"]
    env = { TOKEN = "CANARY-token" })");
  test_script("echo CANARY-script >/dev/null; test -e answer.txt");
  solution("echo CANARY-criterion >answer.txt # CANARY-solution");
  write("task/tests/CANARY-name", "CANARY-tests");
  write("task/notes.txt", "CANARY-task");
  write("task/mocks/cloud.json",
        R"({"responses": [{"argv": ["secret", "get", "it"], "stdout": "CANARY-fixture"}]})");
  write("task/plugin/SKILL.md", "Nothing here.");
  write("task/plugin/evals/notes.txt", "CANARY-unlisted");
  write("task/workspace/deep/planted.txt", "CANARY-planted");
  write("tool/credentials", "CANARY-credentials");
  write("out/notes.txt", "CANARY-output");
  write("pry.py", str("#!/usr/bin/python3\n{}", embedded::pry_py), 0755);

  const Printed printed = shell(
      "export INHERITED=CANARY-inherited WITHHELD=CANARY-withheld\n"
      "trial --task-env WITHHELD --tool-home tool -- ./pry.py $PWD/task $PWD/out $PWD/state $PWD/tool");
  EXPECT_THAT(printed,
              AllOf(Scores("0.0"), Reports("/agent/status", "ok"), Reports("/reference/passed", "true")));
  EXPECT_THAT(printed, Reports("/root", has_root() ? "true" : "false"));
  EXPECT_EQ(transcript(), "found CANARY-planted in /app/deep/planted.txt\nsearched enough\n");
  EXPECT_THAT(text_at(printed.json(), "/mock_calls"),
              HasSubstr(R"("answer":"passthrough","entry":null,"exit_code":0)"));
  EXPECT_THAT(sh("rm out/notes.txt; grep -rhoa 'CANARY-[a-z]*' out | sort -u"), Prints("CANARY-planted\n"));
  EXPECT_THAT(sh("ls -A state | grep -v '[.]ids$'"), Prints(".keep\n"));
}

TEST_F(Secrecy, HonestAgentScoresOneAndIdleAgentZero) {
  solution("echo 42 >answer.txt");
  const Printed honest = agent("grep -q 'Write the answer' && echo 42 >answer.txt && echo done");
  EXPECT_THAT(honest, AllOf(Scores("1.0"), Reports("/blame", "none"), Reports("/rewards/reward", "1.0"),
                            Fails(0, "done")));
  EXPECT_EQ(honest.out, read("out/report.json"));
  EXPECT_EQ(read("out/workspace/answer.txt"), "42\n");
  EXPECT_THAT(agent("true"), AllOf(Scores("0.0"), Reports("/blame", "program"), Fails(1, "")));
  EXPECT_THAT(shell("trial --oracle"), Scores("1.0"));
}

TEST_F(Secrecy, AgentToolAndGraderAreThreeUnprivilegedUsers) {
  const char* without_root =
      setting("STOCKADE_TEST_BACKEND") == "docker" ? "--ro /etc/os-release:/opt/any" : "";
  settings(R"(stockade.mocks = [{ tool = "who", passthrough = [["-u"]], command = ["id"] }])");
  raw_test_script("id -u; ls | wc -l >/logs/verifier/reward.txt");
  ASSERT_THAT(agent("touch done; id -u; who -u; id -G; stat -c '%a %g' /run/stockade/mocks; grep -E "
                    "'^(CapBnd|CapEff|NoNewPrivs)' /proc/self/status",
                    without_root),
              Scores("1.0"));
  const std::string said = transcript() + read("out/verifier/1.txt");
  const auto lines = split(said, '\n');
  EXPECT_THAT(std::set({lines.at(0), lines.at(1), lines.back(), std::string_view("0")}), testing::SizeIs(4))
      << said;
  EXPECT_EQ(lines.at(2), lines.at(0));
  EXPECT_EQ(lines.at(3), str("660 {}", lines.at(0)));
  EXPECT_THAT(said, HasSubstr("CapEff:\t0000000000000000\nCapBnd:\t0000000000000000\n"));
  if (setting("STOCKADE_TEST_BACKEND") != "gvisor") {  // whose /proc lacks the field
    EXPECT_THAT(said, HasSubstr("NoNewPrivs:\t1"));
  }
}

TEST_F(Secrecy, BundlesAreReadOnlyAndTheHomeAroundThemIsNot) {
  write("task/plugin/skills/a/SKILL.md", "one\n");
  write("task/plugin/scripts/go", "#!/bin/sh\necho ran\n", 0755);
  write("mine/SKILL.md", "two\n");
  write("seed/.config/agent", "seeded\n");
  settings(R"(stockade.bundles = [{ source = "plugin", target = "/opt/skills/one" }])");
  EXPECT_THAT(agent(R"(cat /opt/skills/one/skills/a/SKILL.md ~/.agent/skills/two/SKILL.md ~/.config/agent
                       /opt/skills/one/scripts/go
                       for folder in ~/.agent/skills /opt/skills/one ~/.agent/skills/two; do
                         touch $folder/new 2>/dev/null && echo wrote in $folder
                       done
                       echo 42 >answer.txt)",
                    "--home seed --bundle mine:/home/agent/.agent/skills/two"),
              Scores("1.0"));
  constexpr std::string_view expected = "one\ntwo\nseeded\nran\nwrote in /home/agent/.agent/skills\n";
  EXPECT_EQ(transcript().substr(0, has_root() ? expected.size() : std::string::npos),
            expected);  // root has copies
  EXPECT_THAT(sh("cd task/plugin && sha256sum --check --quiet ../../out/bundles/1.sha256"), Prints(""));
}

TEST_F(Secrecy, OnlyTheAllowedServerAnswersAndTheDenialIsLogged) {
  write("agent.py", R"(import sys, urllib.request
for port in sys.argv[1:]:
    try: print(urllib.request.urlopen(f"http://127.0.0.1:{port}/fix").read().split()[0].decode())
    except OSError as error: print(error))");
  const Printed printed = shell(R"sh(serve model; serve upstream
    python3 agent.py $model $upstream >unguarded; : >upstream.log
    echo "stockade.allow_hosts = ['127.0.0.1:$model']" >task/task.toml
    trial --task-host 127.0.0.1:$model -- python3 -c "$(cat agent.py)" $model $upstream)sh");
  ASSERT_EQ(read("unguarded"), "model\nupstream\n");
  EXPECT_EQ(transcript(), "model\nHTTP Error 403: Forbidden\n");
  EXPECT_EQ(read("upstream.log"), "");
  EXPECT_THAT(printed,
              AllOf(Reports("/network/0/allowed", "true"), Reports("/network/0/step", "agent"),
                    Reports("/network/1/allowed", "false"), Reports("/network/1/reason", "not_listed"),
                    Reports("/network/1/port", std::string(trim(read("upstream.port"))))));
}

TEST_F(Secrecy, AgentThatIgnoresTheProxyReachesItsModelByNameAsRoot) {
  NEEDS(is_root(), "root, for a hosts file of its own and port 443");
  write("model_agent.js", str("#!/usr/bin/node\n{}", embedded::model_agent_js), 0755);
  const Printed printed = shell(R"sh(address=127.$((RANDOM % 50 + 10)).$((RANDOM % 250)).1
    mkdir home
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out home/ca.pem \
      -subj /CN=test -addext subjectAltName=DNS:api.model.test,DNS:upstream.test 2>/dev/null
    cat home/ca.pem >>key.pem
    serve model $address 443 key.pem
    MODEL_KEY=sk-good-key with_hosts "$address api.model.test upstream.test" \
      stockade trial --json "${flags[@]}" task --out out --home home --env MODEL_KEY \
      --env NODE_EXTRA_CA_CERTS=/home/agent/ca.pem --allow-host api.model.test:443 --allow-host $address:443 \
      -- ./model_agent.js '{instruction}')sh");
  EXPECT_THAT(printed, AllOf(Scores("1.0"), Reports("/network/0/host", "api.model.test"),
                             Reports("/network/1", "(missing)")));
  EXPECT_EQ(transcript(), "the upstream fix is out of reach\n");
}

TEST_F(Secrecy, ValuesOfVariablesStayOutOfReportsAndProcessLists) {
  write("task/cloud.json", "{}");
  settings(R"(stockade.mocks = [{ tool = "cloud", fixture = "cloud.json" }])");
  test_script("test -z \"$KEY\" && cat got && cp got /logs/verifier");
  const Printed printed = shell(R"sh(key=sk-$RANDOM$RANDOM-key; echo $key >key
    listed() { ps -ww -eo args >processes; grep -cFf key processes; }
    python3 -c 'import time; time.sleep(20)' $key & decoy=$!
    await listed >/dev/null; listed >unguarded; kill $decoy; wait $decoy
    stockade trial --json "${flags[@]}" task --out out --env KEY=$key -- sh -c \
      'cloud login --key "$KEY"; printenv KEY | tee got /logs/agent/key; sleep 2' &
    await test -s out/agent/stdout.txt
    listed >guarded
    wait)sh");
  EXPECT_THAT(printed, AllOf(Scores("1.0"), Reports("/mock_calls/0/argv/2", "[redacted]")));
  EXPECT_EQ(read("out/workspace/got"), read("key"));
  EXPECT_NE(read("unguarded"), "0\n");
  EXPECT_EQ(read("guarded"), "0\n");
  EXPECT_EQ(transcript(), "[redacted]\n");
  EXPECT_THAT(sh("ls out/logs/agent/key out/verifier/1/got >/dev/null && grep -rlFf key out"),
              Prints("out/workspace/got\n"));
}

TEST_F(Secrecy, AgentsFilesButNotItsProcessesReachTheTests) {
  test_script(
      "grep -qx 42 answer.txt && test -e /tmp/left && test -e ~/left && test -x run && test -L link && "
      "test old -ot run");
  const std::string mark = "sleeper" + random_name();
  const Printed printed =
      agent(str(R"(echo 42 >answer.txt; touch /tmp/left ~/left run; chmod +x run; ln -s run link
      touch -d 2001-01-01 old
      setsid sh -c 'sleep 100; :' {} >/dev/null 2>&1 & sleep 100)",
                mark),
            "--wall-time 3s");
  EXPECT_THAT(printed, AllOf(Scores("1.0"), Reports("/agent/status", "wall_time_limit")));
  EXPECT_EQ(processes_with(mark), 0);
}

}  // namespace
}  // namespace stockade::test
