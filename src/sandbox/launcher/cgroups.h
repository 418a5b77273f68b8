// A box's cgroups, on v1, v2 or a mixture.
//
// The box has one group in each hierarchy. It holds the CPU quota and the CPU counters, which can be read as
// differences. The memory and pids controllers keep peaks that cannot be reset, so where they are, each run
// gets a fresh group beneath the box's.
#pragma once

#include "base/locked_folder.h"
#include "protocol/native_plan.h"
#include "sandbox/warden/setup.h"

namespace stockade {

class Cgroups {
 public:
  // What one run has to itself. It can be made before the run's limits are known.
  struct Run {
    std::vector<OwnedFolder> made;
    std::vector<int> groups;  // where the program goes, for each hierarchy
    JoinFds join;
    CgroupCounters counters;
  };

  Result<void> make(const NativePlan& plan);

  // Removes what dead launchers left beside them.
  void sweep() const;

  Result<Run> prepare_run() const;

  // Sets the limits, and moves the gates and gauges to `post`.
  Result<void> begin_run(Run& run, const Limits& limits, WardenSetup& post) const;

  // The destructor does this too, and waits a little for groups that are busy.
  void try_remove();

 private:
  struct Branch {
    Hierarchy uses;
    Fd parent;
    OwnedFolder box;
  };

  Result<void> add(const Hierarchy& hierarchy);
  Result<void> prepare_memory(const Hierarchy& uses, int group, CgroupCounters& counters) const;
  Result<void> prepare_processes(int group, CgroupCounters& counters) const;

  std::vector<Branch> branches_;
  const NativePlan* plan_ = nullptr;
  bool must_count_swap_ = true;
  Fd oom_above_;
  std::vector<Fd> pids_events_above_;
};

}  // namespace stockade
