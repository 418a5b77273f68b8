// What is refused before anything of a trial runs.
#pragma once

#include "jobs/trial/setup.h"

namespace stockade {

// `secrets` are real paths. It makes the setup's own paths real too.
Result<void> validate_trial(TrialSetup& setup, const Task& task, const Backend& backend,
                            const Words& secrets);

}  // namespace stockade
