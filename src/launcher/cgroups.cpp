#include "launcher/cgroups.h"

#include <sys/sysinfo.h>

#include "base/file.h"

namespace stockade {
namespace {

constexpr const char* run_group = "run";

Result<Fd> gauge(int group, const std::string& name) { return open_file(name, O_RDONLY, group); }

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
  for (int at = innermost; auto events = gauge(at, "pids.events.local"); at = group.get()) {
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
    run.gates.unified = TRY(duplicate(group));
    run.gauges.cpu_stat = TRY(gauge(group, "cpu.stat"));
  } else {
    run.gates.tasks.push_back(TRY(open_file("tasks", O_WRONLY, group)));
    if (uses.cpuacct) run.gauges.cpuacct_usage = TRY(gauge(group, "cpuacct.usage"));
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
  if (!look_at("cpuset.cpus", group)) return {};
  for (const char* name : {"cpuset.cpus", "cpuset.mems"})
    TRY(write_setting(name, read_setting(name, parent), group));
  return set(group, "cgroup.clone_children", 1);
}

template <class T>
Result<T> enforcing(Limit limit, Result<T> result) {
  return as(ErrorKind::limit_unenforceable, about(str("cannot limit {}", name(limit)), std::move(result)));
}

}  // namespace

Result<void> Cgroups::make(const Plan& plan) {
  plan_ = &plan;
  struct sysinfo host{};
  must_count_swap_ = !plan.memory_waived && (sysinfo(&host) != 0 || host.totalswap > 0);
  for (const Hierarchy& hierarchy : plan.hierarchies) {
    TRY(as(ErrorKind::limit_unenforceable, about(hierarchy.parent, add(hierarchy))));
  }
  return {};
}

void Cgroups::sweep() const {
  for (const Branch& branch : branches_) {
    // Taking a folder is enough: each is removed as it goes out of scope, the inner one first.
    for (const OwnedFolder& left : abandoned_claims(branch.parent.get()))
      best_effort(OwnedFolder::take(left.fd(), run_group));
  }
}

void Cgroups::try_remove() {
  for (Branch& branch : branches_) branch.box.try_remove();
}

Result<void> Cgroups::add(const Hierarchy& hierarchy) {
  Fd parent = TRY(open_folder(hierarchy.parent));
  OwnedFolder box = TRY(claim_folder(parent.get()));
  if (!hierarchy.unified) TRY(inherit_cpuset(parent.get(), box.fd()));
  if (hierarchy.unified && (hierarchy.memory || hierarchy.pids)) {
    const std::string wanted = str("{} {}", hierarchy.memory ? "+memory" : "", hierarchy.pids ? "+pids" : "");
    TRY(write_setting("cgroup.subtree_control", wanted, box.fd()));
    pids_events_above_ = limited_pids_groups(parent.get());
  } else if (hierarchy.memory) {
    oom_above_ = TRY(oom_event(box.fd(), TRY(gauge(box.fd(), "memory.oom_control"))));
    // The kernel patches its own code when the first group counts TCP buffers, and again after the last.
    if (plan_->network != Network::none && !plan_->single_run)
      TRY(if_present(set(box.fd(), "memory.kmem.tcp.limit_in_bytes", no_limits.memory)));
  }
  branches_.push_back({hierarchy, std::move(parent), std::move(box)});
  return {};
}

Result<void> Cgroups::prepare_memory(const Hierarchy& uses, int group, Gauges& gauges) const {
  gauges.memory_stat = TRY(gauge(group, "memory.stat"));
  if (uses.unified) {
    TRY(set(group, "memory.oom.group", 1));
    TRY(check_swap(set(group, "memory.swap.max", 0), must_count_swap_));
    gauges.memory_peak = TRY(if_present(gauge(group, "memory.peak")));
    gauges.memory_events = TRY(gauge(group, "memory.events.local"));
    return {};
  }
  TRY(set(group, "memory.swappiness", 0));  // which a host that is short ignores
  TRY(check_swap(gauge(group, "memory.memsw.limit_in_bytes"), must_count_swap_));
  gauges.memory_peak = TRY(gauge(group, "memory.max_usage_in_bytes"));
  gauges.memory_events = TRY(gauge(group, "memory.oom_control"));
  take_event(oom_above_.get());  // OOMs from before this run's group
  gauges.oom_in_box = TRY(oom_event(group, gauges.memory_events));
  gauges.oom_above = TRY(duplicate(oom_above_.get()));
  return {};
}

Result<void> Cgroups::prepare_processes(int group, Gauges& gauges) const {
  gauges.pids_events = TRY(gauge(group, "pids.events"));
  gauges.pids_peak = TRY(if_present(gauge(group, "pids.peak")));
  for (const Fd& events : pids_events_above_)
    gauges.pids_events_above.push_back(TRY(duplicate(events.get())));
  return {};
}

Result<Cgroups::Run> Cgroups::prepare_run() const {
  Run run;
  for (const auto& [uses, parent, box] : branches_) {
    int group = box.fd();
    if (uses.memory || (uses.pids && (uses.unified || !plan_->single_run)))
      group = run.made.emplace_back(TRY(about(uses.parent, OwnedFolder::make(group, run_group)))).fd();
    if (uses.memory) TRY(enforcing(Limit::memory, prepare_memory(uses, group, run.gauges)));
    if (uses.pids) TRY(enforcing(Limit::processes, prepare_processes(group, run.gauges)));
    TRY(open_gate(uses, group, run));
    run.groups.push_back(group);
  }
  return run;
}

Result<void> Cgroups::begin_run(Run& run, const Limits& limits, Post& post) const {
  for (size_t i = 0; i < branches_.size(); ++i) {
    const auto& [uses, parent, box] = branches_[i];
    if (uses.cpu) TRY(enforcing(Limit::cpus, limit_cpus(uses, box.fd(), limits.millicpus)));
    if (uses.memory)
      TRY(enforcing(Limit::memory, limit_memory(uses, run.groups[i], limits.memory, plan_->network)));
    if (uses.pids) TRY(enforcing(Limit::processes, set(run.groups[i], "pids.max", limits.processes)));
    post.has_cpu_quota |= uses.cpu;
  }
  post.gates = std::move(run.gates);
  post.gauges = std::move(run.gauges);
  return {};
}

}  // namespace stockade
