// Files and folders as one flow of bytes: for each, a header, its name, and its content or a link's target.
#pragma once

#include <cstdint>

namespace stockade {

struct ArchiveHeader {
  uint32_t mode = 0;  // as in stat(2): a regular file, a folder or a link
  uint32_t name_size = 0;
  uint64_t size = 0;
};

}  // namespace stockade
