// Whether a run of the tests went as only tampering can explain.
//
// The code under test has the tests' rights. But the runs of a task's tests on no work, and on its reference
// solution, show how they go when nobody tampers.
#pragma once

#include "jobs/trial/test_run.h"

namespace stockade::trial {

// A criterion's result for work that is known.
struct Control {
  double score = 0;
  TestTrace trace;
};

struct Controls {
  Control idle;
  std::optional<Control> reference;
};

// `scripts` is the text of the task's scripts.
std::optional<Finding> find_forgery(const Control& run, const Controls& controls, std::string_view scripts);

}  // namespace stockade::trial
