// Boxes on this machine's own kernel.
#pragma once

#include "box/backend.h"

namespace stockade::native {

struct Settings {
  IdRange ids;
  bool ids_stated = false;
  std::string cgroup_root;  // instead of the group that Stockade starts in
  std::string state_folder = "/var/tmp";
  bool pass_descriptors = true;  // without, streams travel as they would to a container
};

// On cgroup v2 this may move the calling process to another group, for as long as the backend lives.
Result<std::unique_ptr<Backend>> make_backend(Settings settings);

}  // namespace stockade::native
