// The host's files outside /usr that a box needs. system_files.txt lists them.
#pragma once

#include <string>
#include <vector>

namespace stockade {

struct SystemFiles {
  std::vector<std::string> shown;

  // What lies inside those, and is not for everyone to read. A box with an ID of its own is kept from these
  // by the kernel, so they are looked for only if the box has the caller's.
  std::vector<std::string> closed;
};

SystemFiles find_system_files(bool box_is_caller);

}  // namespace stockade
