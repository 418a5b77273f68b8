// Measuring a box by looking at its processes, for when it has no cgroup to ask.
#pragma once

#include <map>

#include "base/units.h"

namespace stockade {

struct Census {
  Duration cpu_time{};
  Bytes anonymous = 0;  // counts pages that a fork shares more than once
  Bytes shared = 0;
  uint64_t threads = 0;
};

class CensusTaker {
 public:
  // Of every process in /proc but the caller, and of those that the caller has collected.
  Census take();

 private:
  // A child whose parent ignores SIGCHLD leaves its time to nobody, so what was seen of it is kept.
  std::map<uint64_t, Duration> own_times_;  // of the living, by process ID
  Duration seen_{};
};

}  // namespace stockade
