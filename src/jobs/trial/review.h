// Between an agent's run and its grading: what it changed, what of that the tests get, and the output folder.
#pragma once

#include "jobs/trial/agent.h"

namespace stockade::trial {

// Compares the work with the files that the agent started from, decides what is kept from the tests, and
// fills the work's folder.
Result<void> review(const TaskEnvironment& env, AgentKind kind, Work& work);

// Hides the redactor's values in a layer's files. The redactor must outlive it.
ContentFilter masking(const Redactor& redactor);

}  // namespace stockade::trial
