#include "jobs/judge/case_scheduler.h"

#include <deque>

#include "jobs/judge/grading.h"
#include "runner/parallel_map.h"

namespace stockade::judge {
namespace {

// Keeps a report of thousands of cases with much output to a few megabytes.
class ReportBudget {
 public:
  void fit(CaseResult& result) {
    if (left_ == 0) result.returned.clear();
    if (!result.returned.empty()) spend(std::max<Bytes>(result.returned.size(), 4_KiB));
    fit(result.message);
    fit(result.team_message);
    if (!result.outcome) return;
    for (auto* stream : {&result.outcome->standard_output, &result.outcome->standard_error}) {
      if (*stream) result.outcome->truncated |= fit(**stream);
    }
  }

 private:
  void spend(Bytes size) { left_ -= std::min(left_, size); }

  bool fit(std::string& text) {
    const Bytes room = std::max<Bytes>(left_, 512);
    const bool cut = text.size() > room;
    if (cut) text = text.substr(0, room);
    spend(text.size());
    return cut;
  }

  Bytes left_ = 4_MiB;
};

}  // namespace

Result<bool> run_cases(const CompiledSubmission& submission, const Options& options, Report& report) {
  const std::vector<Case>& cases = submission.problem->cases;
  const size_t jobs = std::max<size_t>(std::min(options.jobs, cases.size()), 1);
  std::deque<CaseRunner> runners;  // one for each thread
  while (runners.size() < jobs) runners.emplace_back(submission);
  const auto task_for = [&](size_t number) {
    return [&runners, &skips = options.skips, &wanted = cases.at(number)](size_t thread) {
      return skips && skips(wanted) ? CaseResult{.name = wanted.name} : runners.at(thread).run(wanted);
    };
  };
  ParallelMap<CaseResult> results({cases.size(), task_for, 16 * jobs}, jobs > 1 ? jobs : 0);

  ReportBudget budget;
  bool compiles = true;
  const auto take = [&](size_t number) {
    if (!compiles) return;
    options.on_step(str("case {} of {}", number + 1, cases.size()));
    CaseResult& result = report.cases.at(number) = results.take(number);
    budget.fit(result);
    compiles = result.verdict != Verdict::compile_error;
    if (compiles) {
      options.on_case(result);
    } else {
      report.compile = std::exchange(result, {.name = result.name}).outcome;
    }
  };
  TRY(grade(*submission.problem, options.stop_on_failure, take, report));
  return compiles;
}

}  // namespace stockade::judge
