// All that the attempts at one task have in common: their boxes, and the files that they start from.
#pragma once

#include "jobs/trial/baseline.h"
#include "jobs/trial/workspace/bundle.h"

namespace stockade::trial {

struct TaskEnvironment {
  const Job* job = nullptr;
  const Task* task = nullptr;
  TrialBoxes boxes;
  Baseline baseline;
  std::vector<StagedBundle> bundles;
  std::optional<Image> tests_image;
  std::optional<BoxDescription> in_tests_image;
};

}  // namespace stockade::trial
