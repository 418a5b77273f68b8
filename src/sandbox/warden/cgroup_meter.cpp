#include "sandbox/warden/cgroup_meter.h"

#include "base/file.h"
#include "sandbox/warden/cgroup_counters.h"

namespace stockade {

uint64_t CgroupMeter::refusals_above() const {
  uint64_t refusals = 0;
  for (const Fd& events : counters_.pids_events_above) refusals += sum_of(read_counter(events), {"max"});
  return refusals;
}

void CgroupMeter::zero(pid_t /*program*/) {
  if (!counters_.memory_stat && !keyed_number(read_setting("/proc/self/status"), "RssAnon"))
    proc_scan_.count_whole_kernel();
  zero_ = {.cpu_time = cpu_time_in(counters_.cpu_stat, counters_.cpuacct_usage).value_or(0s),
           .refusals_above = refusals_above()};
}

// A kill counts against the victim's group whoever ran short, so it shows only that somebody did.
Shortage CgroupMeter::memory_shortage() {
  const std::string events = read_counter(counters_.memory_events);
  if (counters_.oom_in_box) {
    // In this order: the kernel tells a parent before its child, so no OOM above can show in the box alone.
    ooms_in_box_ += take_event(counters_.oom_in_box.get());
    ooms_above_ += take_event(counters_.oom_above.get());
  }
  if (ooms_in_box_ > ooms_above_ || sum_of(events, {"oom"}) > 0) return Shortage::box;
  return sum_of(events, {"oom_kill"}) > 0 ? Shortage::host : Shortage::none;
}

// Before Linux 6.11, and in v1, a refused fork counts against the group that tried, whoever's limit it met.
Shortage CgroupMeter::process_shortage() const {
  const bool refused = sum_of(read_counter(counters_.pids_events), {"max"}) > 0;
  if (!refused && counters_.pids_events_above.empty()) return Shortage::none;
  const bool filled = number_in(counters_.pids_peak).value_or(limits_.processes) >= limits_.processes;
  if (refused) return filled ? Shortage::box : Shortage::host;
  return refusals_above() > zero_.refusals_above ? Shortage::host : Shortage::none;
}

void CgroupMeter::sample(Evidence& evidence, Bytes in_scratch) {
  const auto accounted = cpu_time_in(counters_.cpu_stat, counters_.cpuacct_usage);
  const ProcTotals totals =
      accounted && counters_.memory_stat && counters_.pids_events ? ProcTotals() : proc_scan_.take();
  evidence.cpu_time = std::max(evidence.cpu_time, accounted ? *accounted - zero_.cpu_time : totals.cpu_time);

  if (counters_.memory_stat) {
    const std::string memory_stat = read_counter(counters_.memory_stat);
    evidence.memory_sampled = std::max(evidence.memory_sampled, unreclaimable(memory_stat));
    evidence.memory_cache = reclaimable(memory_stat);
    evidence.memory = memory_shortage();
  } else {
    evidence.memory_sampled = std::max(
        {evidence.memory_sampled, totals.whole, totals.anonymous + std::max(totals.shared, in_scratch)});
    if (evidence.memory_sampled > limits_.memory) evidence.memory = Shortage::box;
  }
  // RLIMIT_NPROC keeps no count of refusals. A full box is the nearest evidence, but one process is always
  // there.
  if (!counters_.pids_events && totals.threads >= limits_.processes && limits_.processes > 1)
    evidence.processes = Shortage::box;
  if (!counters_.pids_events && totals.threads > limits_.processes)  // gVisor ignores that limit
    evidence.stopped_for = Limit::processes;
}

void CgroupMeter::conclude(Evidence& evidence, Bytes largest_process) {
  if (counters_.pids_events) evidence.processes = process_shortage();
  if (const auto peak = number_in(counters_.memory_peak)) {
    evidence.memory_peak = *peak;
  } else {  // no cgroup, or v2 before Linux 5.19: the best that is left, for a program too brief to sample
    evidence.memory_peak = std::min(largest_process, limits_.memory);
  }
  // How far a program got past the limit between two samples tells only how late the second was.
  if (!counters_.memory_stat) evidence.memory_sampled = std::min(evidence.memory_sampled, limits_.memory);
}

}  // namespace stockade
