// The processors and the memory nodes that a program may use.
#pragma once

#include "protocol/messages.h"

namespace stockade {

// Without a CPU quota, the nearest thing to the limit is a few processors.
Result<void> set_affinity(const Start& start, bool has_cpu_quota);

}  // namespace stockade
