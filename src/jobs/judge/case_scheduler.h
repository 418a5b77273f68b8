// Runs a submission's cases, several at a time if it may, and grades them in order.
#pragma once

#include "jobs/judge/case_runner.h"
#include "jobs/judge/judge.h"

namespace stockade::judge {

// With several jobs, cases are run before the grader asks for them, so the report is the same as with one.
// Returns false if the source does not compile, which Python tests only find out here.
Result<bool> run_cases(const CompiledSubmission& submission, const Options& options, Report& report);

}  // namespace stockade::judge
