// A host that runs short is never reported as a program that went too far.
#include "support/json.h"
#include "support/test_cgroup.h"

namespace stockade::test {
namespace {

auto is_host_fault(const auto& kind) {
  return AllOf(HasStatus("sandbox_error"), Reports("/blame", "infrastructure"), Reports("/retryable", "true"),
               Reports("/error/kind", kind));
}

class HostShortage : public testing::Test {
 protected:
  Printed run_on(const TestCgroup& host, std::string_view arguments) const {
    return host.sh(folder_, str("exec stockade run --result - {}", arguments));
  }

  Folder folder_;
};

TEST_F(HostShortage, OfMemory) {
  const TestCgroup host({.memory = 100_MiB});
  EXPECT_THAT(run_on(host, "--memory 256M -- $PROBE touch 200M"), is_host_fault("host_out_of_memory"));
  EXPECT_THAT(run_on(host, "--memory 32M -- $PROBE touch 200M"), HasStatus("memory_limit"));
}

TEST_F(HostShortage, OfMemoryAmongBoxesThatEachKeepTheirLimit) {
  const TestCgroup host({.memory = 100_MiB});
  host.sh(folder_,
          "for n in 1 2 3 4; do stockade run --memory 64M --result $n -- $PROBE touch 40M + sleep 8s & done; "
          "wait");
  int faults = 0;
  for (int n = 1; n <= 4; ++n) {
    const Printed result = folder_.sh(str("cat {}", n));
    EXPECT_THAT(result, AnyOf(HasStatus("ok"), is_host_fault("host_out_of_memory")));
    faults += result.json().at("status") == "ok" ? 0 : 1;
  }
  EXPECT_THAT(faults, Ge(1));
}

TEST_F(HostShortage, OfProcesses) {
  const TestCgroup host({.processes = 20});
  EXPECT_THAT(run_on(host, "--processes 100 -- $PROBE fork 40"), is_host_fault("host_out_of_pids"));
  EXPECT_THAT(run_on(host, "--processes 5 -- $PROBE fork 40"), HasStatus("process_limit"));
}

TEST_F(HostShortage, OfProcessesBeforeTheStart) {
  for (const uint64_t processes : {1U, 2U, 3U}) {
    const TestCgroup host({.processes = processes});
    EXPECT_THAT(run_on(host, "-- $PROBE exit 0"), is_host_fault("host_out_of_pids")) << processes;
  }
}

TEST_F(HostShortage, OfDescriptors) {
  for (int most = 5; most < 80; most += 5) {
    EXPECT_THAT(
        folder_.sh(str("ulimit -n {0}; stockade run --open-files 4 --result - -- $PROBE exit 0", most)),
        AnyOf(HasStatus("ok"), is_host_fault("host_out_of_descriptors")))
        << most;
  }
}

TEST_F(HostShortage, OfProcessorTime) {
  const TestCgroup host({.millicpus = 100});
  EXPECT_THAT(run_on(host, "--wall-time 2s -- $PROBE spin 1900ms"), is_host_fault("cpu_starved"));
  EXPECT_THAT(run_on(host, "--wall-time 2s -- $PROBE spin 250ms"), HasStatus("ok"));
}

TEST_F(HostShortage, OfDiskThatPassesAsRoot) {
  NEEDS(is_root(), "root, to mount a small disk");
  folder_.write("config.toml", str("state_folder = '{}'", folder_ / "small"));
  folder_.write("program.sh",
                "echo ready; read word; $PROBE write file 1M; code=$?; echo tried; read word; exit $code");
  // The neighbour's file comes before the write, and is gone before the exit.
  folder_.write("host.sh", R"(mkdir small; mount -t tmpfs -o size=8M small small
    coproc stockade run --config config.toml --scratch disk --result result --ro $PROBE --env PROBE \
      --copy-in program.sh -- sh program.sh
    exec 3<&${COPROC[0]} 4>&${COPROC[1]}
    read word <&3; head -c $1 /dev/zero >small/neighbour; echo >&4
    read word <&3; sleep 1; rm small/neighbour; echo >&4; wait; cat result; umount small; rmdir small)");
  EXPECT_THAT(folder_.sh("unshare --mount bash host.sh 1M"), HasStatus("ok"));
  EXPECT_THAT(folder_.sh("unshare --mount bash host.sh 9M"), is_host_fault("host_out_of_disk"));
}

TEST_F(HostShortage, OfDiskAsRoot) {
  NEEDS(is_root(), "root, to mount a small disk");
  folder_.write("config.toml", str("state_folder = '{}'", folder_ / "small"));
  const auto on_small_disk = [&](std::string_view flags) {
    return folder_.sh(str(
        R"(mkdir -p small; unshare --mount sh -c 'mount -t tmpfs -o size=4M small small && mkdir small/shared &&
      stockade run --config config.toml --result - {} -- $PROBE write big 8M')",
        flags));
  };
  EXPECT_THAT(on_small_disk("--scratch disk"), is_host_fault("host_out_of_disk"));
  EXPECT_THAT(on_small_disk("--rw small/shared:/shared --workdir /shared"),
              is_host_fault("host_out_of_disk"));
  EXPECT_THAT(on_small_disk("--scratch disk --disk 2M"), HasStatus("disk_limit"));
}

}  // namespace
}  // namespace stockade::test
