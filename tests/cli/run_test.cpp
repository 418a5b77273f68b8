// `stockade run` as its user sees it.
#include "support/json.h"

namespace stockade::test {
namespace {

class RunCommand : public testing::Test, protected Folder {};

TEST_F(RunCommand, PassesTheThreeStreamsThrough) {
  const Printed printed = sh("echo in | stockade run -- sh -c 'cat; echo err >&2'");
  EXPECT_THAT(printed, Prints("in\n"));
  EXPECT_EQ(printed.err, "err\n");
  EXPECT_THAT(sh("stockade run -- $PROBE print-every-byte | cmp - <($PROBE print-every-byte)"), Prints(""));
}

TEST_F(RunCommand, VerboseLogsTheStepsOfEveryProcessWithTheirTimes) {
  const Printed printed = sh("stockade run --verbose -- echo out");
  EXPECT_THAT(printed, Prints("out\n"));
  for (const char* process : {"owner", "launcher", "warden", "program"})
    EXPECT_THAT(printed.err, testing::ContainsRegex(str("[0-9]\\.[0-9]+ ms  {}: ", process)));
}

TEST_F(RunCommand, ExitsAsTimeoutAndEnvDo) {
  EXPECT_EQ(sh("stockade run -- $PROBE exit 7").code, 7);
  EXPECT_EQ(sh("stockade run -- $PROBE raise 11").code, 139);
  EXPECT_THAT(sh("stockade run --wall-time 200ms -- sleep 20"), Fails(124, "wall_time_limit"));
  EXPECT_THAT(sh("stockade run -- /etc/passwd"), Fails(126, "passwd"));
  EXPECT_THAT(sh("stockade run -- no-such-command"), Fails(127, "no-such-command"));
}

TEST_F(RunCommand, WritesTheWholeOutcome) {
  const auto outcome =
      sh("stockade run --memory 32M --result out.json -- $PROBE touch 128M; cat out.json").json();
  for (const auto& [pointer, expected] : {std::pair("/status", "memory_limit"),
                                          {"/blame", "program"},
                                          {"/retryable", "false"},
                                          {"/exit_code", "null"},
                                          {"/signal", "9"},
                                          {"/limits_hit", R"(["memory"])"},
                                          {"/backend", "native"},
                                          {"/waived", "[]"},
                                          {"/error", "null"}}) {
    EXPECT_EQ(text_at(outcome, pointer), expected) << pointer;
  }
  EXPECT_THAT(outcome.at("cpu_seconds").as_double(), testing::Gt(0));
  EXPECT_THAT(outcome.at("wall_seconds").as_double(), testing::Gt(0));
  EXPECT_THAT(outcome.at("memory_bytes").as_int64(), Ge(32 << 20));
}

TEST_F(RunCommand, ReaderThatLeavesEndsTheProgramAsInAPipeline) {
  EXPECT_THAT(sh("stockade run --result out.json -- yes | head -n 1 >/dev/null; cat out.json"),
              AllOf(HasStatus("signaled"), Reports("/signal", "13")));
}

TEST_F(RunCommand, WorksWithClosedStreams) {
  EXPECT_THAT(sh("stockade run --result out.json -- sh -c 'cat; echo lost' <&- >&- 2>&-; cat out.json"),
              HasStatus("ok"));
}

TEST_F(RunCommand, CopiesInACommandThatTheBoxWouldNotSee) {
  write("a script", "#!/bin/sh\necho \"$0 in $PWD\"", 0700);
  EXPECT_THAT(sh("stockade run -- './a script'"), Prints("./a script in /box\n"));
}

TEST_F(RunCommand, CopiesFilesInAndOut) {
  write("data/one", "1\n");
  write("two", "2\n");
  EXPECT_THAT(sh(R"(mkdir results; stockade run --copy-in data --copy-in two:renamed --copy-out sum \
    --copy-out sum:results --copy-out data:again -- sh -c 'cat data/one renamed >sum'; cat sum results/sum again/one)"),
              Prints("1\n2\n1\n2\n1\n"));
  EXPECT_THAT(sh("stockade run --copy-out absent -- true"), Fails(0, "absent"));
}

TEST_F(RunCommand, ProgramCannotMakeACopyFail) {
  write("file", "old\n");
  write("folder/inner/kept", "old\n");
  write("private", "old\n", 0600);
  EXPECT_THAT(
      sh(R"(stockade run --result - --copy-out file --copy-out folder --copy-out private -- \
    sh -c 'mkdir file folder; echo new | tee file/a folder/inner private; exit 1')"),
      AllOf(HasStatus("nonzero_exit"), Reports("/not_copied", R"(["file","file/a","folder/inner"])")));
  EXPECT_THAT(sh("cat file folder/inner/kept private; stat -c %a private"), Prints("old\nold\nnew\n600\n"));
}

TEST_F(RunCommand, FileCopiedInAtTheCapIsNoEvidence) {
  EXPECT_THAT(
      sh("head -c 64K /dev/zero >full; stockade run --result - --file-size 64K --copy-in full -- false"),
      HasStatus("nonzero_exit"));
}

TEST_F(RunCommand, MountsNestInASharedFolder) {
  write("given", "text\n");
  for (const char* place : {"/box", "/work"}) {
    EXPECT_THAT(sh(str("mkdir .{0}; stockade run --rw .{0}:{0} --ro given:{0}/deep/in -- cat {0}/deep/in && "
                       "find .{0} ! -uid $UID",
                       place)),
                Prints("text\n"));
  }
}

TEST_F(RunCommand, SharedFolderCanBeTheWorkspace) {
  write("project/source", "text\n");
  EXPECT_THAT(
      sh("stockade run --rw project:/box -- cp source copy && test -O project/copy && cat project/copy"),
      Prints("text\n"));
}

TEST_F(RunCommand, ProgramCannotRedirectTheResultFile) {
  write("victim", "untouched");
  EXPECT_THAT(
      sh(R"(mkdir shared; stockade run --rw shared:/box --result shared/out.json -- ln -sf "$PWD/victim" out.json
    cat shared/out.json)"),
      HasStatus("ok"));
  EXPECT_EQ(read("victim"), "untouched");
}

TEST_F(RunCommand, PassesOnlyNamedVariables) {
  EXPECT_THAT(sh("OWN=mine SECRET=x stockade run --env OWN --env SET=a=b -- sh -c 'echo $OWN $SET $SECRET.'"),
              Prints("mine a=b .\n"));
}

TEST_F(RunCommand, FlagBeatsPolicyFileWhichBeatsTheDefault) {
  write("policies/data", "beside the policy\n");
  write("policies/p.toml", "copy_in = ['data']\n[env]\nA = 1\n[limits]\nopen_files = 70\nfile_size = '1M'\n");
  write("policies/p.json",
        R"({"copy_in": ["data"], "env": ["A=1"], "limits": {"open_files": 70, "file_size": "1M"}})");
  for (const char* file : {"p.toml", "p.json"}) {
    EXPECT_THAT(sh(str("stockade run --open-files 60 --policy policies/{} -- bash -c 'cat data; echo $A; "
                       "ulimit -n; ulimit -f'",
                       file)),
                Prints("beside the policy\n1\n60\n1024\n"));
  }
}

TEST_F(RunCommand, OwnProfileReplacesTheListButNotTheWardensGuard) {
  write("profile.json", R"({"defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [{"names": ["mkdir", "mkdirat"], "action": "SCMP_ACT_ERRNO", "errnoRet": 28}]})");
  ASSERT_THAT(sh("stockade run -- mkdir new"), Prints(""));
  EXPECT_THAT(sh("stockade run --seccomp profile.json -- mkdir new"), Fails(1, "No space left"));
  EXPECT_THAT(sh("stockade run --seccomp profile.json --copy-in $PROBE:probe -- sh -c '[ $PPID = 1 ] && "
                 "./probe disturb 1'"),
              Prints(""));
}

TEST_F(RunCommand, OperatorsWaiverShowsInEachResult) {
  write("config.toml", "waive = ['cpus']");
  EXPECT_THAT(sh("stockade run --config config.toml --result - -- true"), Reports("/waived", R"(["cpus"])"));
}

TEST_F(RunCommand, OperatorChoosesTheIdRangeAsRoot) {
  NEEDS(is_root(), "root");
  write("config.toml", "first_id = 1900000000\nid_count = 1");
  EXPECT_THAT(sh("stockade run --config config.toml -- id -u"), Prints("1900000000\n"));
}

TEST(ScratchOnDisk, MountsInItAreNeitherRemovedNorCharged) {
  EXPECT_THAT(Folder().sh(R"(mkdir data; head -c 3M /dev/zero >data/big
    stockade run --scratch disk --disk 1M --ro data:/box/data --ro data/big:/tmp/big -- sleep 0.1 && ls data)"),
              Prints("big\n"));
}

}  // namespace
}  // namespace stockade::test
