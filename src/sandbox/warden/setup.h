// What a warden is given by whoever made its box.
#pragma once

#include "sandbox/program/program.h"
#include "sandbox/warden/meter.h"

namespace stockade::sandbox {

class Interception;

struct WardenSetup {
  std::vector<Fd> scratch;  // every scratch folder is one of these, or inside one
  Scratch scratch_kind = Scratch::memory;
  Fd disk_alarm;                     // an event that a launcher raises when the files pass their limit
  bool enforces_disk_limit = false;  // since neither a launcher nor the size of one tmpfs does
  bool shares_cgroups = false;       // with the program, which is therefore charged for what is copied in
  const Interception* interception = nullptr;
};

// A folder on a disk, for input files that are too large for memory. It leads out of the box, so the warden
// closes it before the program starts.
struct SpoolFolder {
  Fd writable;
  Fd read_only;  // the same folder, where the program would own those files
};

struct ExecSetup {
  ProgramSetup program;
  std::shared_ptr<Meter> meter;
  SpoolFolder spool;

  // The rest is only for a box whose commands share their namespaces.
  std::string cgroup;  // its name, which tells this command's processes from the others
  Fd pids_max;
  Scope processes = Scope::command;
  Fd in_use;  // the launcher keeps the command's cgroups for as long as this is open
};

}  // namespace stockade::sandbox
