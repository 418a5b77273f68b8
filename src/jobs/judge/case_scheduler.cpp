#include "jobs/judge/case_scheduler.h"

namespace stockade::judge {

CaseScheduler::CaseScheduler(const CompiledSubmission& submission, size_t jobs,
                             const std::function<bool(const Case&)>& skips) {
  const std::vector<Case>& cases = submission.problem->cases;
  jobs = std::max<size_t>(std::min(jobs, cases.size()), 1);
  while (runners_.size() < jobs) runners_.emplace_back(submission);

  const auto prepare = [this, &cases, skips](size_t number) {
    return [this, &wanted = cases.at(number), skips](size_t thread) {
      return skips && skips(wanted) ? CaseResult{.name = wanted.name} : runners_.at(thread).run(wanted);
    };
  };
  using Results = ParallelMap<CaseResult>;
  results_ = std::make_unique<Results>(Results::Work{cases.size(), prepare, 16 * jobs}, jobs > 1 ? jobs : 0);
}

}  // namespace stockade::judge
