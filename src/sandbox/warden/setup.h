// What a warden is given by whoever made its box.
#pragma once

#include <memory>

#include "base/fd.h"
#include "policy/box_spec.h"
#include "sandbox/warden/meter.h"

namespace stockade::sandbox {

struct WardenSetup {
  std::vector<Fd> scratch;  // every scratch folder is one of these, or inside one
  Scratch scratch_kind = Scratch::memory;
  Fd disk_alarm;                     // an event that a launcher raises when the files pass their limit
  bool enforces_disk_limit = false;  // since neither a launcher nor the size of one tmpfs does
  bool shares_cgroups = false;       // with the program, which is therefore charged for what is copied in
  int intercepted_calls = -1;        // their listener
  Bytes host_memory = 0;
};

struct ExecSetup {
  std::shared_ptr<Meter> meter;

  // The rest is only for a box whose commands share their namespaces.
  std::string cgroup;  // its name, which tells this command's processes from the others
  Fd pids_max;
  Scope processes = Scope::command;
  Fd in_use;  // the launcher keeps the command's cgroups for as long as this is open
};

}  // namespace stockade::sandbox
