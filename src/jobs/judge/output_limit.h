// The output limit of a problem that states none.
#pragma once

#include "jobs/judge/problem.h"

namespace stockade::judge {

// It is `usual`, or more if a right answer might not fit in that. It passes `ceiling` only if an answer does.
// Call this once the problem has its cases.
Result<void> choose_output_limit(Problem& problem, Bytes usual, Bytes ceiling = no_limits.output);

}  // namespace stockade::judge
