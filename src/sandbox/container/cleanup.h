// Between two runs in one container: removing all that the first could leave for the second.
#pragma once

#include <sys/types.h>

#include "base/fd.h"

namespace stockade::sandbox {

class ScratchFolder {
 public:
  static Result<ScratchFolder> open(const std::string& path, mode_t mode);

  int fd() const { return folder_.get(); }

  // Makes it as it was when it was opened, or fails.
  Result<void> clear() const;

 private:
  Result<void> restore() const;

  Fd folder_;
  mode_t mode_ = 0;
  std::string markings_;
};

// System V objects and POSIX message queues.
bool can_list_ipc();
Result<void> clear_ipc();

// Whether a closed connection may still hold its port, which only a new network namespace can undo.
bool may_have_lingering_connections();

}  // namespace stockade::sandbox
