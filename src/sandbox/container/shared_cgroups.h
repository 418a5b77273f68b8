// The container's cgroups, which hold the warden and the program alike. The runtime shows them read-only.
#pragma once

#include "base/fd.h"

namespace stockade {

// Their files, open for reading. Any may be missing.
struct SharedCgroups {
  Fd cpu_stat;
  Fd cpuacct_usage;
  Fd cpu_quota;   // v2: "QUOTA PERIOD"
  Fd cpu_period;  // v1

  Fd memory_stat;
  Fd memory_events;
  Fd memory_limit;
  Fd memory_peak;      // v1, where only this shows whose limit was met
  Fd swap_limit;       // v2
  Fd memory_and_swap;  // v1

  Fd pids_current;
  Fd pids_events;
  Fd pids_peak;

  static SharedCgroups open();

  bool can_measure() const {
    return memory_stat && memory_events && (cpu_stat || cpuacct_usage) && pids_current;
  }
};

}  // namespace stockade
