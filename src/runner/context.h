// What a job needs in order to run commands in boxes.
#pragma once

#include "box/backend.h"
#include "runner/disk_cache.h"

namespace stockade {

class BoxPool;

struct Context {
  const Backend* backend = nullptr;
  BoxSpec box;               // for the programs that are under test
  std::string state_folder;  // for spools
  DiskCache cache;
  int cancel_fd = -1;
  BoxPool* pool = nullptr;  // for a job among many
  bool warm = false;        // whether Python may be forked from an interpreter that has started
  // Of what a function returns.
  Bytes largest_json = UINT64_MAX;
  size_t most_json_values = SIZE_MAX;
  std::function<void(const RunProgress&)> on_progress;  // of the programs that are under test

  // For compilers and checkers, which share only the system that they run on.
  BoxSpec tools_box() const {
    return {.root = {box.root.system, box.root.mounts, box.root.hidden},
            .identity = box.identity,
            .confinement = {box.confinement.waived},
            .environment = {box.environment.variables}};
  }
};

}  // namespace stockade
