// What tells one task, or one setup, from another.
#pragma once

#include "jobs/trial/setup.h"
#include "jobs/trial/workspace/bundle.h"

namespace stockade::trial {

// Of its files, wherever they are.
Result<std::string> digest_of_task(const Task& task);

// Of the agent and its conditions, which must be the same for all the trials of a suite. It leaves out what
// may change between them without harm, such as a key that was renewed.
std::string digest_of_setup(const Setup& setup);

// Of all that the operator has chosen which bears on whether a task is usable.
Result<std::string> digest_for_check(const Setup& setup, const std::vector<StagedBundle>& bundles);

}  // namespace stockade::trial
