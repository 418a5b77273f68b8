// Makes an agent's workspace fit to be graded.
#pragma once

#include "base/result.h"
#include "jobs/trial/workspace/protection.h"

namespace stockade::trial {

struct Restoration {
  std::string prepared;  // the workspace as the agent got it
  std::string work;
  std::string aside;  // gets what is taken out of the work. Made if it is needed
  Protection protection;
  Words harmless;  // the places outside the workspace that a link may lead to
};

// Puts protected paths back as the agent got them, and takes out its links to anywhere else, since one to
// /tests could pass the expected answer off as its own. Returns the paths that it changed, sorted.
Result<Words> restore(const Restoration& plan);

}  // namespace stockade::trial
