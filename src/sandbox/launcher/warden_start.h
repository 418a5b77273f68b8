// The first steps of a native box's warden. It is a clone of the launcher, and has its privileges until it
// has finished the root and made the program's process.
#pragma once

#include "sandbox/launcher/disk_watch.h"
#include "sandbox/launcher/namespaces.h"
#include "sandbox/warden/cgroup_counters.h"
#include "sandbox/warden/setup.h"

namespace stockade::sandbox {

// All that a warden keeps of its launcher's.
struct WardenStart {
  const NativePlan* plan = nullptr;
  UserIds user;
  Limits limits;                      // of its first command
  std::optional<Bytes> shown_memory;  // what /proc/meminfo is to say, if not the host's own figures
  Interpreter* interpreter = nullptr;
  const Interception* interception = nullptr;
  DiskWatch* disk = nullptr;
  PendingNetwork network;

  // For a warden that has one command. These lead out of the box, so it closes them before the program
  // starts.
  CgroupFds cgroups;
  Fd host_proc;  // the box's own /proc is read-only
  SpoolFolder spool;

  // For one whose commands share the box, and come from the launcher.
  Fd launcher;
};

// Returns when the warden has nothing more to do. A failure is for `stream`, which is the first command's.
Result<void> run_warden(WardenStart start, const std::shared_ptr<Link>& stream);

}  // namespace stockade::sandbox
