// One policy has one meaning, and the jobs work unchanged.
#include "backends/platforms.h"

namespace stockade::test {
namespace {

// The number of processes is found by forking, since a cgroup keeps it on one backend and an rlimit on
// others.
TEST(EveryBackend, ShowsAProgramTheSameLimits) {
  const Limits limits{.cpu_time = 7s,
                      .wall_time = 60s,
                      .stack = 3_MiB,
                      .processes = 23,
                      .file_size = 5_MiB,
                      .disk = 12_MiB,
                      .open_files = 77};
  const Command look = shell(
      "grep -v 'Max processes' /proc/self/limits; df -k --output=size /box /tmp /dev/shm; "
      "env | grep -v ^PATH= | sort; exec $PROBE count-forks 100");
  const auto seen_on = [&](const std::string& name) {
    return ProbeBox({}, *backend_named(name)).run(look, limits);
  };

  const Outcome native = seen_on("native");
  ASSERT_THAT(native,
              Says(testing::ContainsRegex("cpu time +9 +9 .*file size +5242880 +5242880 .*"
                                          "stack size +3145728 .*open files +77 +77 .*12288.*\n22\n$")));
  for (const char* name : {"docker", "kubernetes"})
    EXPECT_THAT(seen_on(name), Says(native.standard_output.value_or("?"))) << name;
}

TEST(EveryBackend, GvisorHasTheSameResourceLimits) {
  const Limits limits{.stack = 3_MiB, .file_size = 5_MiB, .open_files = 77};
  EXPECT_THAT(ProbeBox({}, *backend_named("gvisor"))
                  .run(probe("show-rlimits + kill 1 + send-every-signal 1"), limits),
              Says("3145728 3145728\n5242880 5242880\n77 77\n0 0\ndone\n"));
}

class Same : public EitherPlatform {};
INSTANTIATE_TEST_SUITE_P(On, Same, both_platforms(), platform_name);

TEST_P(Same, ProgramsWordsAndExitCodesStayItsOwn) {
  for (const char* code : {"125", "137"}) {
    EXPECT_THAT(
        lab(str(
            "outcome -- sh -c 'echo OOMKilled Evicted: OCI runtime create failed: seccomp, no space left |"
            " tee /dev/termination-log /dev/stderr; exit {}'",
            code)),
        AllOf(HasStatus("nonzero_exit"), Reports("/exit_code", code), Reports("/backend", GetParam())));
  }
}

TEST_P(Same, ImageNeedsNoShellAndNoLibrary) {
  EXPECT_THAT(lab(R"(bare=localhost/stockade-warden:lab
    [[ $BACKEND == docker ]] && DOCKER_HOST=unix://$DOCKER_LAB_DIR/run/docker.sock $LABS/../../scripts/warden-image $bare >&2
    run --image $bare -- sh; [ $? = 127 ] && run --image $bare --open-files 50 -- $PROBE show-rlimits)"),
              Prints(HasSubstr("\n50 50\n")));
}

// The warden would stop the program first, so it is held still, and offered to the kernel.
TEST_P(Same, ContainerKilledForItsMemoryIsTheMemoryLimit) {
  EXPECT_THAT(
      lab(R"(behind_its_wardens_back 'echo 0 >/proc/self/oom_score_adj; head -c 64M /dev/zero >big' --memory 16M
    finish)"),
      AllOf(HasStatus("memory_limit"), Reports("/signal", "null")));
}

TEST_P(Same, FilesThatCannotFitInMemoryAreRefused) {
  ASSERT_THAT(lab("truncate -s 96M big; outcome --copy-in big -- true"), HasStatus("ok"));
  EXPECT_THAT(lab("outcome --copy-in big --memory 16M -- true"),
              IsRefusedAs("invalid_request", "memory limit"));
}

TEST_P(Same, ProcessesThatFollowEachOtherFillNoLimit) {
  EXPECT_THAT(lab("outcome --processes 4 -- sh -c 'for n in 1 2 3 4 5 6; do /bin/true; done; exit 3'"),
              HasStatus("nonzero_exit"));
  EXPECT_THAT(lab("outcome --processes 4 -- $PROBE fork 40"), HasStatus("process_limit"));
}

TEST_P(Same, FlagsOfAFolderDoNotReachTheNextRun) {
  const auto on = backend_named(GetParam());
  ProbeBox box({.root = {.scratch = Scratch::disk}}, *on);
  const std::string flag = R"(import contextlib, fcntl, os, struct
folder, no_dump = os.open('.', 0), 0x40
flags = lambda: struct.unpack('l', fcntl.ioctl(folder, 0x80086601, bytes(8)))[0]
before = flags()
with contextlib.suppress(OSError): fcntl.ioctl(folder, 0x40086602, struct.pack('l', before | no_dump))
print(before & no_dump, flags() & no_dump))";
  const Folder outside;
  outside.write("flag.py", flag);
  ASSERT_THAT(outside.sh("python3 flag.py"), Prints("0 64\n"));
  EXPECT_THAT(box.run({"python3", "-c", flag}), Says("0 0\n"));
  EXPECT_THAT(box.run({"python3", "-c", flag}), Says("0 0\n"));
}

TEST_P(Same, OnlyTheWardenCanWriteInItsStore) {
  const auto on = backend_named(GetParam());
  EXPECT_THAT(ProbeBox({}, *on).run(shell(R"(cd /.stockade-store && ls; chmod 755 sealed
    for place in . streams sealed/store /proc/1/cwd /.stockade; do touch $place/x && echo wrote $place; done; true)")),
              Says(AllOf(HasSubstr("sealed\n"), Not(HasSubstr("wrote")))));
}

TEST_P(Same, LockedFolderHidesNothingFromTheDiskLimit) {
  EXPECT_THAT(
      lab("outcome --scratch disk --disk 8M -- sh -c 'mkdir -m 300 d; head -c 90M /dev/zero >d/f; sleep 5'"),
      HasStatus("disk_limit"));
}

TEST_P(Same, ScratchFoldersShareTheDiskLimit) {
  EXPECT_THAT(
      lab("outcome --disk 8M -- sh -c 'head -c 5M /dev/zero >/box/a && head -c 5M /dev/zero >/tmp/b'"),
      HasStatus("disk_limit"));
}

TEST_P(Same, DoctorTripsEveryLimit) {
  EXPECT_THAT(
      lab("stockade doctor --json --config config.toml --backend $BACKEND"),
      AllOf(Reports("/ok", "true"), Reports("/checks/11/name", "core"), Reports("/backend", GetParam())));
}

TEST_P(Same, JudgeGivesEachCaseItsVerdictFromACleanState) {
  write("request.json", R"json({"language": "python", "limits": {"cpu_time": 1, "memory": "64M"},
    "source": "import os\nassert not os.listdir('/tmp')\nopen('/tmp/left', 'w')\nexec(input())",
    "cases": [{"stdin": "print(3)", "expected": "3"}, {"stdin": "print(4)", "expected": "3"},
              {"stdin": "while True: pass", "expected": ""}, {"stdin": "b'x' * 10 ** 8", "expected": ""},
              {"stdin": "1 / 0", "expected": ""}, {"stdin": "print(3)", "expected": "3"}]})json");
  const Printed report = lab("judge --request request.json");
  int number = 0;
  for (const char* verdict :
       {"accepted", "wrong_answer", "time_limit", "memory_limit", "runtime_error", "accepted"})
    EXPECT_THAT(report, Reports(str("/cases/{}/verdict", number++), verdict));
  EXPECT_THAT(report, AllOf(Reports("/attempts", "1"), Reports("/retried", "[]")));
}

TEST_P(Same, JudgeCompilesAndHoldsADialogue) {
  write("request.json", R"json({"language": "c", "cases": [{"stdin": "20", "expected": ""}],
    "source": "#include <stdio.h>\nint main() { int n; scanf(\"%d\", &n); printf(\"%d\\n\", 2 * n); }",
    "interactor": {"language": "python", "source":
      "import sys\nn = int(open(sys.argv[1]).read())\nprint(n, flush=True)\nsys.exit(42 if int(input()) == 2 * n else 43)"}})json");
  EXPECT_THAT(lab("judge --request request.json"), Reports("/verdict", "accepted"));
}

TEST_P(Same, WhatItCannotDoIsRefusedByName) {
  EXPECT_THAT(lab("outcome --rootfs / -- true"), IsRefusedAs("unsupported", "rootfs"));
  EXPECT_THAT(lab("stockade run --config config.toml --backend $BACKEND --result - -- true"),
              IsRefusedAs("invalid_request", "image"));
}

TEST_P(Same, ProfileIsUsedOrTheRunIsRefused) {
  write("no-mkdir.json", R"({"defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [{"names": ["mkdir", "mkdirat"], "action": "SCMP_ACT_ERRNO"}]})");
  ASSERT_THAT(lab("run -- mkdir d"), Prints(""));
  EXPECT_THAT(lab("run --seccomp no-mkdir.json -- mkdir d"), Fails(1, "not permitted"));
  for (const char* profile : {"missing.json", "/dev/null", "<(echo {})", "."})
    EXPECT_THAT(lab(str("outcome --seccomp {} -- true", profile)), IsRefusedAs("invalid_request", "seccomp"));
}

}  // namespace
}  // namespace stockade::test
