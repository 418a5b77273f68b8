#pragma once

#include "protocol/messages.h"

namespace stockade {

// Sets the calling process's resource limits, and reads them back. `count_processes` keeps the process limit
// by RLIMIT_NPROC, for a box without a pids cgroup.
Result<void> set_rlimits(const Start& start, bool count_processes);

// This comes just before the exec, since it may leave no room to allocate.
Result<void> limit_address_space(Bytes size);

}  // namespace stockade
