#include "jobs/judge/output_limit.h"

namespace stockade::judge {

Result<void> choose_output_limit(Problem& problem, Bytes usual) {
  if (problem.limits.states(Limit::output)) return {};
  Bytes limit = usual;
  for (const Case& each : problem.cases) {
    // A test holds the values that it expects. Right output may have more spaces or digits than the answer.
    const CaseData& answer = problem.as<PythonTests>() ? each.input : each.answer;
    limit = std::max(limit, 2 * answer.rough_size());
  }
  if (limit == Limits().output) return {};
  return problem.limits.set(Limit::output, str("{}M", (limit + 1_MiB - 1) / 1_MiB));
}

}  // namespace stockade::judge
