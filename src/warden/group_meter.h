// Measures a run by the program's own cgroups where it has them, and otherwise by census.
#pragma once

#include "policy/evidence.h"
#include "warden/census.h"
#include "warden/meter.h"
#include "warden/post.h"

namespace stockade {

class GroupMeter : public Meter {
 public:
  GroupMeter(Gauges gauges, const Limits& limits) : gauges_(std::move(gauges)), limits_(limits) {}

  void zero(pid_t program) override;
  void sample(Evidence& evidence, Bytes in_scratch) override;
  void conclude(Evidence& evidence, Bytes largest_process) override;
  bool samples_are_the_limit() const override { return !gauges_.memory_stat; }
  int memory_alarm() const override { return gauges_.oom_in_box.get(); }
  int disk_alarm() const override { return gauges_.disk_alarm.get(); }

 private:
  struct Counters {
    Duration cpu_time{};
    uint64_t refusals_above = 0;
  };

  uint64_t refusals_above() const;
  Shortage memory_shortage();
  Shortage process_shortage() const;

  Gauges gauges_;
  Limits limits_;
  Counters zero_;  // some of the groups outlive a run
  CensusTaker census_taker_;
  uint64_t ooms_in_box_ = 0;
  uint64_t ooms_above_ = 0;
};

}  // namespace stockade
