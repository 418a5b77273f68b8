// Tells a source that is wrong from one that is too new for its compiler.
#pragma once

#include "languages/sources.h"
#include "policy/outcome.h"

namespace stockade {

// For a compilation that failed. It is `unsupported` if the first error shows one of the profile's
// `missing_features`, since the source may then be right.
Result<void> check_compiler_knows(const Sources& sources, const Outcome& compiler);

}  // namespace stockade
