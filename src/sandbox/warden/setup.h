// What a warden is given by whoever made its box.
#pragma once

#include <sys/types.h>

#include <vector>

#include "base/fd.h"
#include "policy/policy.h"

namespace stockade {

struct UserIds {
  uid_t uid = 0;
  gid_t gid = 0;
  bool keeps_groups = false;  // an ordinary user cannot give up their own
};

// The files of the program's cgroups, open for reading. Any may be missing.
struct CgroupCounters {
  Fd cpu_stat;       // cgroup v2
  Fd cpuacct_usage;  // cgroup v1

  Fd memory_stat;
  Fd memory_peak;
  Fd memory_events;  // memory.events.local, or v1's memory.oom_control
  Fd oom_in_box;     // v1: counts the box's own OOMs, and those of every group above
  Fd oom_above;      // v1: counts only the latter

  Fd pids_events;
  Fd pids_peak;
  std::vector<Fd> pids_events_above;  // of the limited groups above, on kernels that count refusals there

  Fd disk_alarm;  // an event, raised when scratch on disk has passed its limit
};

// How a new process gets into the program's cgroups and network. These lead out of the box, so the warden
// closes them before the program starts.
struct JoinFds {
  Fd unified;             // the group's folder
  std::vector<Fd> tasks;  // one for each v1 hierarchy
  Fd host_proc;           // the box's own /proc is read-only
  Fd spool_folder;        // on a disk, for input files that are too large for memory
  Fd spool_view;          // the same, read-only, where the program would own those files

  // If the box's network namespace is still being made: an event for when `launcher`, a pidfd, is in it.
  Fd network_made;
  Fd launcher;
};

class Interception;
class Interpreter;

struct WardenSetup {
  UserIds identity;
  CgroupCounters counters;
  JoinFds join;
  std::vector<Fd> scratch;  // every scratch folder is one of these, or inside one
  Scratch scratch_kind = Scratch::memory;
  bool has_cpu_quota = false;
  bool counts_processes = false;  // by RLIMIT_NPROC
  bool in_container = false;      // with no launcher, and in the program's cgroups
  Interpreter* interpreter = nullptr;
  const Interception* interception = nullptr;
};

std::vector<int> descriptors_of(const WardenSetup& post);

// Needs privilege.
Result<void> join_network(const JoinFds& join);

}  // namespace stockade
