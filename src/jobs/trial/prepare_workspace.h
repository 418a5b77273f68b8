// The workspace as an agent gets it.
#pragma once

#include "jobs/trial/trial_boxes.h"

namespace stockade::trial {

// Fills `folder`/workspace: the image's /app, then the task's workspace, then the operator's copies. Each git
// folder in it is left with the history of its HEAD.
Result<void> prepare_workspace(const TrialBoxes& boxes, const Task& task, const Options& options,
                               const std::string& folder);

// Keeps, prunes or removes each git folder in `folder`/workspace.
Result<void> limit_git_history(const TrialBoxes& boxes, History history, const std::string& folder);

}  // namespace stockade::trial
