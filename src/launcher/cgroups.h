// A box's cgroups, on v1, v2 or a mixture.
//
// The box has one group in each hierarchy. It holds the CPU quota and the CPU counters, which can be read as
// differences. The memory and pids controllers keep peaks that cannot be reset, so where they are, each run
// gets a fresh group beneath the box's.
#pragma once

#include <list>

#include "launcher/claim.h"
#include "protocol/plan.h"
#include "warden/post.h"

namespace stockade {

class Cgroups {
 public:
  // Also removes what dead launchers left beside them.
  Result<void> make(const Plan& plan);

  // Sets a run's limits and gives `post` its gates and gauges. The groups returned must outlive the run.
  Result<std::vector<OwnedFolder>> prepare_run(const Limits& limits, Post& post) const;

  // The destructor does this too, and waits a little for groups that are busy.
  void try_remove();

 private:
  struct Branch {
    Hierarchy uses;
    Fd parent;
    OwnedFolder box;
  };

  Result<void> add(const Hierarchy& hierarchy);
  Result<void> limit_memory(const Hierarchy& uses, int group, Bytes limit, Gauges& gauges) const;
  Result<void> limit_processes(int group, uint64_t limit, Gauges& gauges) const;

  std::list<Branch> branches_;
  const Plan* plan_ = nullptr;
  Fd oom_above_;
  std::vector<Fd> pids_events_above_;
};

}  // namespace stockade
