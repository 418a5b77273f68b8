#pragma once

#include "base/result.h"

namespace stockade {

// Loads a seccomp filter, which is classic BPF, and checks that it has an effect.
Result<void> load_filter(const std::string& filter);

}  // namespace stockade
