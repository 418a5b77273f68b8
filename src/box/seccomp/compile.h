// Seccomp profiles in Docker's JSON format, as classic BPF.
#pragma once

#include "base/result.h"

namespace stockade {

// The box has no capabilities and only the machine's own ABI, so rules for any others are left out. A
// profile that restricts nothing, or would not let a program start, is an error.
Result<std::string> compile_profile(std::string_view json);

}  // namespace stockade
