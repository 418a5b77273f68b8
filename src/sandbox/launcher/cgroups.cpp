#include "sandbox/launcher/cgroups.h"

#include <sys/sysinfo.h>

#include "base/file.h"

namespace stockade {
namespace {

constexpr const char* run_group = "run";

Result<Fd> counter(int group, const std::string& name) { return open_file(name, O_RDONLY, group); }

// For a file that only some kernels have.
template <class T>
Result<T> if_present(Result<T> result) {
  if (!result && result.error().code == ENOENT) return {};
  return result;
}

Result<void> set(int group, const std::string& name, uint64_t value) {
  return write_setting(name, str("{}", value), group);
}

// v1 signals the event for an OOM in this group or any above it.
Result<Fd> oom_event(int group, const Fd& oom_control) {
  Fd event = TRY(make_event());
  TRY(write_setting("cgroup.event_control", str("{} {}", event.get(), oom_control.get()), group));
  return event;
}

// Since Linux 6.11, v2 counts a refused fork against the group whose limit it met.
std::vector<Fd> limited_pids_groups(int innermost) {
  std::vector<Fd> counters;
  Fd group;
  for (int at = innermost; auto events = counter(at, "pids.events.local"); at = group.get()) {
    if (read_setting("pids.max", at) != "max") counters.push_back(std::move(*events));
    group = open_folder("..", at).value_or(Fd());
  }
  return counters;
}

Result<void> limit_cpus(const Hierarchy& uses, int group, uint64_t millicpus) {
  constexpr uint64_t period = 100'000;  // microseconds; v1's default too
  const uint64_t quota = millicpus * period / 1000;
  if (uses.unified) return write_setting("cpu.max", str("{} {}", quota, period), group);
  auto written = set(group, "cpu.cfs_quota_us", quota);
  // v1 refuses a quota above an ancestor's, which is then the stricter limit anyway.
  if (!written && written.error().code == EINVAL) return write_setting("cpu.cfs_quota_us", "-1", group);
  return written;
}

Result<void> limit_memory(const Hierarchy& uses, int group, Bytes limit, Network network) {
  if (uses.unified) return set(group, "memory.max", limit);
  // v1 counts TCP buffers apart, and only when asked, which is slow.
  if (network != Network::none) TRY(if_present(set(group, "memory.kmem.tcp.limit_in_bytes", limit)));
  TRY(set(group, "memory.limit_in_bytes", limit));
  return if_present(set(group, "memory.memsw.limit_in_bytes", limit));
}

Result<void> open_gate(const Hierarchy& uses, int group, Cgroups::Run& run) {
  if (uses.unified) {
    run.join.unified = TRY(duplicate(group));
    run.counters.cpu_stat = TRY(counter(group, "cpu.stat"));
  } else {
    run.join.tasks.push_back(TRY(open_file("tasks", O_WRONLY, group)));
    if (uses.cpuacct) run.counters.cpuacct_usage = TRY(counter(group, "cpuacct.usage"));
  }
  return {};
}

// A group that cannot count swap is as good as one that can, on a host with none.
template <class T>
Result<void> check_swap(Result<T> counted, bool needed) {
  if (counted || !needed) return {};
  counted.error().remedy = "Boot with swapaccount=1, turn swap off, or accept it with --waive memory.";
  return Failure(std::move(counted.error()));
}

// Where v1 has cpuset on the same mount, a new group has no processor and no memory node, and takes no task.
Result<void> inherit_cpuset(int parent, int group) {
  if (!lstat_at("cpuset.cpus", group)) return {};
  for (const char* name : {"cpuset.cpus", "cpuset.mems"})
    TRY(write_setting(name, read_setting(name, parent), group));
  return set(group, "cgroup.clone_children", 1);
}

template <class T>
Result<T> enforcing(Limit limit, Result<T> result) {
  return with_kind(ErrorKind::limit_unenforceable, with_context(str("cannot limit {}", name(limit)), std::move(result)));
}

}  // namespace

Result<void> Cgroups::make(const NativePlan& plan) {
  plan_ = &plan;
  struct sysinfo host{};
  must_count_swap_ = !plan.memory_waived && (sysinfo(&host) != 0 || host.totalswap > 0);
  for (const Hierarchy& hierarchy : plan.hierarchies) {
    TRY(with_kind(ErrorKind::limit_unenforceable, with_context(hierarchy.parent, add(hierarchy))));
  }
  return {};
}

void Cgroups::sweep() const {
  for (const Branch& branch : branches_) {
    // Taking a folder is enough: each is removed as it goes out of scope, the inner one first.
    for (const OwnedFolder& left : abandoned_folders(branch.parent.get()))
      best_effort(OwnedFolder::take(left.fd(), run_group));
  }
}

void Cgroups::try_remove() {
  for (Branch& branch : branches_) branch.box.try_remove();
}

Result<void> Cgroups::add(const Hierarchy& hierarchy) {
  Fd parent = TRY(open_folder(hierarchy.parent));
  OwnedFolder box = TRY(make_locked_folder(parent.get()));
  if (!hierarchy.unified) TRY(inherit_cpuset(parent.get(), box.fd()));
  if (hierarchy.unified && (hierarchy.memory || hierarchy.pids)) {
    const std::string wanted = str("{} {}", hierarchy.memory ? "+memory" : "", hierarchy.pids ? "+pids" : "");
    TRY(write_setting("cgroup.subtree_control", wanted, box.fd()));
    pids_events_above_ = limited_pids_groups(parent.get());
  } else if (hierarchy.memory) {
    oom_above_ = TRY(oom_event(box.fd(), TRY(counter(box.fd(), "memory.oom_control"))));
    // The kernel patches its own code when the first group counts TCP buffers, and again after the last.
    if (plan_->network != Network::none && !plan_->single_run)
      TRY(if_present(set(box.fd(), "memory.kmem.tcp.limit_in_bytes", no_limits.memory)));
  }
  branches_.push_back({hierarchy, std::move(parent), std::move(box)});
  return {};
}

Result<void> Cgroups::prepare_memory(const Hierarchy& uses, int group, CgroupCounters& counters) const {
  counters.memory_stat = TRY(counter(group, "memory.stat"));
  if (uses.unified) {
    TRY(set(group, "memory.oom.group", 1));
    TRY(check_swap(set(group, "memory.swap.max", 0), must_count_swap_));
    counters.memory_peak = TRY(if_present(counter(group, "memory.peak")));
    counters.memory_events = TRY(counter(group, "memory.events.local"));
    return {};
  }
  TRY(set(group, "memory.swappiness", 0));  // which a host that is short ignores
  TRY(check_swap(counter(group, "memory.memsw.limit_in_bytes"), must_count_swap_));
  counters.memory_peak = TRY(counter(group, "memory.max_usage_in_bytes"));
  counters.memory_events = TRY(counter(group, "memory.oom_control"));
  take_event(oom_above_.get());  // OOMs from before this run's group
  counters.oom_in_box = TRY(oom_event(group, counters.memory_events));
  counters.oom_above = TRY(duplicate(oom_above_.get()));
  return {};
}

Result<void> Cgroups::prepare_processes(int group, CgroupCounters& counters) const {
  counters.pids_events = TRY(counter(group, "pids.events"));
  counters.pids_peak = TRY(if_present(counter(group, "pids.peak")));
  for (const Fd& events : pids_events_above_)
    counters.pids_events_above.push_back(TRY(duplicate(events.get())));
  return {};
}

Result<Cgroups::Run> Cgroups::prepare_run() const {
  Run run;
  for (const auto& [uses, parent, box] : branches_) {
    int group = box.fd();
    if (uses.memory || (uses.pids && (uses.unified || !plan_->single_run)))
      group = run.made.emplace_back(TRY(with_context(uses.parent, OwnedFolder::make(group, run_group)))).fd();
    if (uses.memory) TRY(enforcing(Limit::memory, prepare_memory(uses, group, run.counters)));
    if (uses.pids) TRY(enforcing(Limit::processes, prepare_processes(group, run.counters)));
    TRY(open_gate(uses, group, run));
    run.groups.push_back(group);
  }
  return run;
}

Result<void> Cgroups::begin_run(Run& run, const Limits& limits, WardenSetup& post) const {
  for (size_t i = 0; i < branches_.size(); ++i) {
    const auto& [uses, parent, box] = branches_[i];
    if (uses.cpu) TRY(enforcing(Limit::cpus, limit_cpus(uses, box.fd(), limits.millicpus)));
    if (uses.memory)
      TRY(enforcing(Limit::memory, limit_memory(uses, run.groups[i], limits.memory, plan_->network)));
    if (uses.pids) TRY(enforcing(Limit::processes, set(run.groups[i], "pids.max", limits.processes)));
    post.has_cpu_quota |= uses.cpu;
  }
  post.join = std::move(run.join);
  post.counters = std::move(run.counters);
  return {};
}

}  // namespace stockade
