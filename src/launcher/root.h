// The box's file system. The launcher builds what all runs share, once, and moves into it. Each run copies
// that and adds what a program can write to.
//
// Until a run mounts its own /proc, that folder is the backstage: it holds the scratch file system and the
// mounts that belong on top of scratch. The new /proc then hides it.
#pragma once

#include "launcher/estate.h"
#include "protocol/plan.h"

namespace stockade {

// In the launcher. `disk_scratch` is the folder for scratch, if that is on disk.
Result<void> build_root(const Plan& plan, const Identity& box, Estate& estate, const Fd& disk_scratch);

// In the launcher if scratch is kept, or else in the run.
Result<void> mount_memory_scratch(Bytes size);

// In the run's own namespaces. Returns the folder that holds all scratch.
Result<Fd> finish_root(const Plan& plan, const Identity& box);

}  // namespace stockade
