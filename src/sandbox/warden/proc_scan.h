// Measuring a box by looking at its processes, for when it has no cgroup to ask.
#pragma once

#include <map>

#include "base/units.h"

namespace stockade::sandbox {

struct ProcTotals {
  Duration cpu_time{};
  Bytes anonymous = 0;  // counts pages that a fork shares more than once
  Bytes shared = 0;
  Bytes whole = 0;  // what the kernel has gained, scratch included, if it is the box's own
  uint64_t threads = 0;
};

class ProcScan {
 public:
  ProcScan();

  // For gVisor, which tells the memory of its sandbox and not that of a process.
  void count_whole_kernel();

  // Of every process in /proc but the caller, and of those that the caller has collected since.
  ProcTotals take();

 private:
  // A child whose parent ignores SIGCHLD leaves its time to nobody, so what was seen of it is kept.
  std::map<uint64_t, Duration> own_times_;  // of the living, by process ID
  Duration seen_{};
  Duration collected_before_;
  std::optional<Bytes> anonymous_before_;
};

}  // namespace stockade::sandbox
