// Several packages beneath one folder.
#pragma once

#include "jobs/judge/package/location.h"
#include "policy/limits.h"

namespace stockade::judge {

struct ContestProblem {
  std::string name;     // its path from the contest's folder
  std::string path;     // empty if it is missing
  StatedLimits limits;  // that the contest gives it, where the package states none
  bool is_listed = false;
};

// Whether the folder is meant as one problem.
Result<bool> is_one_problem(const std::string& folder);

// The packages and zips down to three folders deep. Those that the contest's problems.yaml or contest.xml
// lists come first, even if they are missing.
Result<std::vector<ContestProblem>> problems_of_contest(const std::string& folder);

}  // namespace stockade::judge
