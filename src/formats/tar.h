// Writes a tar archive in memory.
#pragma once

#include <sys/stat.h>

#include "base/result.h"

namespace stockade {

struct TarEntry {
  std::string name;
  mode_t mode = 0;      // with the file's type, as in stat(2)
  std::string content;  // or the target of a link
  uid_t uid = 0;
  gid_t gid = 0;
};

Result<std::string> make_tar(std::span<const TarEntry> entries);

}  // namespace stockade
