// `descend` for many paths in the order of a walk, in a time that does not grow with their depth.
#pragma once

#include <sys/types.h>

#include "base/fd.h"

namespace stockade {

// It keeps a few of the folders on the last path open. None of those may be moved or removed meanwhile.
class FolderCursor {
 public:
  Result<Fd> descend(int root, std::string_view path, std::optional<mode_t> create = std::nullopt);

 private:
  struct Stop {
    size_t size = 0;  // of its part of `path_`, with the slash
    Fd folder;
  };

  int root_ = -1;
  std::string path_;
  std::vector<Stop> stops_;
};

}  // namespace stockade
