// What a job needs in order to make boxes.
#pragma once

#include <functional>

#include "box/backend.h"

namespace stockade {

class BoxPool;

struct Context {
  const Backend* backend = nullptr;
  Policy policy;             // for the programs that are under test
  std::string state_folder;  // for spools
  std::string cache_folder;  // none, if empty
  int cancel_fd = -1;
  BoxPool* pool = nullptr;  // for a job among many
  bool warm = false;        // whether Python may be forked from an interpreter that has started

  // Of what a function returns.
  Bytes largest_json = UINT64_MAX;
  size_t most_json_values = SIZE_MAX;

  std::function<void(const RunProgress&)> on_progress;  // of the programs that are under test

  // For compilers and checkers, which share only the system that they run on.
  Policy tools_policy() const {
    return {.environment = policy.environment,
            .mounts = policy.mounts,
            .hidden = policy.hidden,
            .rootfs = policy.rootfs,
            .image = policy.image,
            .waived = policy.waived,
            .role = policy.role,
            .image_labels = policy.image_labels};
  }
};

}  // namespace stockade
