// The life of the box in which an agent works.
#pragma once

#include "jobs/trial/agent.h"
#include "jobs/trial/folders.h"

namespace stockade::trial {

// Sets the work's outcome, its layer and its services.
Result<void> run_in_agent_box(const TaskEnvironment& env, StepSpec step, Work& work);

// A container that has a root user has no read-only inputs, so there they become ordinary files. The folder
// must last until the step has run.
Result<std::unique_ptr<TemporaryFolder>> copy_inputs_if_needed(const TaskEnvironment& env, StepSpec& run);

}  // namespace stockade::trial
