// Git history in a workspace, where a later commit may hold the fix.
#pragma once

#include "jobs/trial/trial_boxes.h"

namespace stockade {

// Keeps, prunes or removes each git folder in `folder`/workspace.
Result<void> limit_git_history(const TrialBoxes& boxes, History history, const std::string& folder);

}  // namespace stockade
