// A package's data folder: its groups, and how each is checked and scored.
#pragma once

#include "jobs/judge/package/metadata.h"

namespace stockade {

// After the checker has been read.
Result<void> read_test_data(Package& package, const Validation& validation);

}  // namespace stockade
