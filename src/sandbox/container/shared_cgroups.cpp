#include "sandbox/container/shared_cgroups.h"

#include "base/file.h"

namespace stockade {
namespace {

Fd cgroup_file(std::string_view name) {
  return open_file(str("/sys/fs/cgroup/{}", name), O_RDONLY).value_or(Fd());
}

}  // namespace

SharedCgroups SharedCgroups::open() {
  if (cgroup_file("cgroup.controllers")) {
    return {.cpu_stat = cgroup_file("cpu.stat"),
            .cpu_quota = cgroup_file("cpu.max"),
            .memory_stat = cgroup_file("memory.stat"),
            .memory_events = cgroup_file("memory.events.local"),
            .memory_limit = cgroup_file("memory.max"),
            .swap_limit = cgroup_file("memory.swap.max"),
            .pids_current = cgroup_file("pids.current"),
            .pids_events = cgroup_file("pids.events"),
            .pids_peak = cgroup_file("pids.peak")};
  }
  return {.cpuacct_usage = cgroup_file("cpuacct/cpuacct.usage"),
          .cpu_quota = cgroup_file("cpu/cpu.cfs_quota_us"),
          .cpu_period = cgroup_file("cpu/cpu.cfs_period_us"),
          .memory_stat = cgroup_file("memory/memory.stat"),
          .memory_events = cgroup_file("memory/memory.oom_control"),
          .memory_limit = cgroup_file("memory/memory.limit_in_bytes"),
          .memory_peak = cgroup_file("memory/memory.max_usage_in_bytes"),
          .memory_and_swap = cgroup_file("memory/memory.memsw.limit_in_bytes"),
          .pids_current = cgroup_file("pids/pids.current"),
          .pids_events = cgroup_file("pids/pids.events"),
          .pids_peak = cgroup_file("pids/pids.peak")};
}

}  // namespace stockade
