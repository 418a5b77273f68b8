#pragma once

#include "base/result.h"

namespace stockade {

// A profile in Docker's JSON format, as classic BPF.
Result<std::string> compile_profile(std::string_view json);

}  // namespace stockade
