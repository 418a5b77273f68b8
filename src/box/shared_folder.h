// What any backend must check of a host folder before it shows it to a program.
#pragma once

#include <sys/stat.h>

#include "base/result.h"

namespace stockade {

// Writing through a mapping leaves the setuid and setgid bits set, so a program could take such a file over.
Result<void> check_no_setuid(const std::string& source);

bool is_open_to_all(const struct stat& status, bool writable);

}  // namespace stockade
