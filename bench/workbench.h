// A folder for a part's files, and scripts that run there.
#pragma once

#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/tree.h"
#include "policy/box_spec.h"

namespace stockade::bench {

// Removed, with all that is in it, when it goes out of scope.
class Workbench {
 public:
  Workbench() = default;
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench() {
    if (const auto folder = open_folder(folder_)) best_effort(empty_folder(folder->get()));
    rmdir(folder_.c_str());
  }

  Result<void> make() const {
    TRY(sys(mkdir(folder_.c_str(), 0755), "make {}", folder_));
    return {};
  }

  std::string at(std::string_view name) const { return str("{}/{}", folder_, name); }

  Process::Command shell(std::string_view script) const {
    return {{"sh", "-ec", str("cd {}; {}", folder_, script)}, {str("PATH={}", default_path)}};
  }

 private:
  std::string folder_ = "/var/tmp/bench-of-stockade-" + random_name();
};

}  // namespace stockade::bench
