#include "warden/group_meter.h"

#include "base/file.h"
#include "warden/gauge.h"

namespace stockade {

uint64_t GroupMeter::refusals_above() const {
  uint64_t refusals = 0;
  for (const Fd& events : gauges_.pids_events_above) refusals += sum_of(read_gauge(events), {"max"});
  return refusals;
}

void GroupMeter::zero(pid_t /*program*/) {
  if (!gauges_.memory_stat && !keyed_number(read_setting("/proc/self/status"), "RssAnon"))
    census_taker_.count_whole_kernel();
  zero_ = {.cpu_time = cpu_time_in(gauges_.cpu_stat, gauges_.cpuacct_usage).value_or(0s),
           .refusals_above = refusals_above()};
}

// A kill counts against the victim's group whoever ran short, so it shows only that somebody did.
Shortage GroupMeter::memory_shortage() {
  const std::string events = read_gauge(gauges_.memory_events);
  if (gauges_.oom_in_box) {
    // In this order: the kernel tells a parent before its child, so no OOM above can show in the box alone.
    ooms_in_box_ += take_event(gauges_.oom_in_box.get());
    ooms_above_ += take_event(gauges_.oom_above.get());
  }
  if (ooms_in_box_ > ooms_above_ || sum_of(events, {"oom"}) > 0) return Shortage::box;
  return sum_of(events, {"oom_kill"}) > 0 ? Shortage::host : Shortage::none;
}

// Before Linux 6.11, and in v1, a refused fork counts against the group that tried, whoever's limit it met.
Shortage GroupMeter::process_shortage() const {
  const bool refused = sum_of(read_gauge(gauges_.pids_events), {"max"}) > 0;
  if (!refused && gauges_.pids_events_above.empty()) return Shortage::none;
  const bool filled = number_in(gauges_.pids_peak).value_or(limits_.processes) >= limits_.processes;
  if (refused) return filled ? Shortage::box : Shortage::host;
  return refusals_above() > zero_.refusals_above ? Shortage::host : Shortage::none;
}

void GroupMeter::sample(Evidence& evidence, Bytes in_scratch) {
  const auto accounted = cpu_time_in(gauges_.cpu_stat, gauges_.cpuacct_usage);
  const Census census =
      accounted && gauges_.memory_stat && gauges_.pids_events ? Census() : census_taker_.take();
  evidence.cpu_time = std::max(evidence.cpu_time, accounted ? *accounted - zero_.cpu_time : census.cpu_time);

  if (gauges_.memory_stat) {
    const std::string memory_stat = read_gauge(gauges_.memory_stat);
    evidence.memory_sampled = std::max(evidence.memory_sampled, unreclaimable(memory_stat));
    evidence.memory_cache = reclaimable(memory_stat);
    evidence.memory = memory_shortage();
  } else {
    evidence.memory_sampled = std::max(
        {evidence.memory_sampled, census.whole, census.anonymous + std::max(census.shared, in_scratch)});
    if (evidence.memory_sampled > limits_.memory) evidence.memory = Shortage::box;
  }
  // RLIMIT_NPROC keeps no count of refusals. A full box is the nearest evidence, but one process is always
  // there.
  if (!gauges_.pids_events && census.threads >= limits_.processes && limits_.processes > 1)
    evidence.processes = Shortage::box;
  if (!gauges_.pids_events && census.threads > limits_.processes)  // gVisor ignores that limit
    evidence.stopped_for = Limit::processes;
}

void GroupMeter::conclude(Evidence& evidence, Bytes largest_process) {
  if (gauges_.pids_events) evidence.processes = process_shortage();
  if (const auto peak = number_in(gauges_.memory_peak)) {
    evidence.memory_peak = *peak;
  } else {  // no cgroup, or v2 before Linux 5.19: the best that is left, for a program too brief to sample
    evidence.memory_peak = std::min(largest_process, limits_.memory);
  }
  // How far a program got past the limit between two samples tells only how late the second was.
  if (!gauges_.memory_stat) evidence.memory_sampled = std::min(evidence.memory_sampled, limits_.memory);
}

}  // namespace stockade
