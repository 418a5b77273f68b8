// Reading the counters of a program's cgroups, v1 or v2.
#pragma once

#include <map>

#include "base/fd.h"
#include "base/units.h"

namespace stockade::sandbox {

enum class CgroupFile : uint8_t {
  cpu_stat,       // v2
  cpuacct_usage,  // v1
  memory_stat,
  memory_peak,
  memory_events,  // memory.events.local, or v1's memory.oom_control
  oom_in_box,     // v1: an event for the group's own OOMs, and those of every group above
  oom_above,      // v1: only for the latter
  pids_current,
  pids_peak,
  pids_events,
  pids_events_above,  // one for each limited group above, on kernels that count refusals there
  // These are not counters.
  pids_max,
  members,  // one for each hierarchy that a process joins by writing 0
  folder,   // of a v2 group for a process to be born in
};

// Open files. Any may be missing.
using CgroupFds = std::multimap<CgroupFile, Fd>;

// A file that is missing reads as empty.
class CgroupCounters {
 public:
  struct Memory {
    Bytes unreclaimable = 0;
    Bytes reclaimable = 0;
  };

  explicit CgroupCounters(CgroupFds files = {}) : files_(std::move(files)) {}

  bool has(CgroupFile file) const { return files_.contains(file); }
  int fd(CgroupFile file) const { return has(file) ? files_.find(file)->second.get() : -1; }

  std::optional<uint64_t> number(CgroupFile file) const;
  uint64_t count(CgroupFile events, std::string_view key) const;
  std::optional<Duration> cpu_time() const;
  Memory memory() const;

 private:
  CgroupFds files_;
};

}  // namespace stockade::sandbox
