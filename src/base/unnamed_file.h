// Files with no name, which vanish with their last descriptor.
#pragma once

#include "base/fd.h"
#include "base/units.h"

namespace stockade {

// What is larger than this belongs on a disk.
constexpr Bytes largest_memory_file = 4_MiB;

struct UnnamedFile {
  Fd writer;
  Fd reader;
};

// The reader can write too, until the file is sealed.
Result<UnnamedFile> make_memory_file();

// `view`, if given, is the same folder on a read-only mount. Not even the file's owner can write by it.
Result<UnnamedFile> make_disk_file(int folder, int view = -1);

// Leaves the descriptor's own position alone.
Result<void> write_at(int fd, std::string_view bytes, Bytes offset);

// Makes a memory file unchangeable.
Result<void> seal(int fd);

}  // namespace stockade
