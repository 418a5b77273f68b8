// The results of a submission's cases, asked for in order. With several jobs, later cases are run before they
// are asked for, so the report is the same as with one.
#pragma once

#include <deque>

#include "jobs/judge/case_runner.h"
#include "runner/parallel_map.h"

namespace stockade::judge {

class CaseScheduler {
 public:
  // `skips`, if given, picks cases that are not to be run.
  CaseScheduler(const CompiledSubmission& submission, size_t jobs,
                const std::function<bool(const Case&)>& skips);

  // Each number must be higher than the last. The cases between are skipped.
  CaseResult take(size_t number) { return results_->take(number); }

 private:
  std::deque<CaseRunner> runners_;  // one for each thread
  std::unique_ptr<ParallelMap<CaseResult>> results_;
};

}  // namespace stockade::judge
