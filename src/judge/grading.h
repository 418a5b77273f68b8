// From cases to a verdict and a score. The groups' rules also decide which cases are run at all.
#pragma once

#include "judge/problem.h"
#include "judge/report.h"

namespace stockade {

// Fills in `report.cases[number]`. It is called with rising numbers.
using CaseRunner = std::function<void(size_t number)>;

// Stops at the first case that has an error.
Result<void> grade(const Problem& problem, bool stop_on_failure, const CaseRunner& run, JudgeReport& report);

// For a submission that ran no case.
void grade_as_nothing(const Problem& problem, JudgeReport& report);

}  // namespace stockade
