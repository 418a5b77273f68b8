// Measuring a box by looking at its processes, for when it has no cgroup to ask.
#pragma once

#include "base/units.h"

namespace stockade {

struct Census {
  Duration cpu_time{};  // misses a child whose parent ignores SIGCHLD, once it has ended
  Bytes anonymous = 0;  // counts pages that a fork shares more than once
  Bytes shared = 0;
  uint64_t threads = 0;
};

// Of every process in /proc but the caller, and of those that the caller has collected.
Census take_census();

}  // namespace stockade
