#include "jobs/judge/output_limit.h"

namespace stockade::judge {

Result<void> choose_output_limit(Problem& problem, Bytes usual, Bytes ceiling) {
  if (problem.limits.states(Limit::output)) return {};
  Bytes largest = 0;
  for (const Case& each : problem.cases) {
    // A test in Python has no answer, but most often spells out the values that it expects.
    largest = std::max(largest, (problem.as<PythonTests>() ? each.input : each.answer).rough_size());
  }
  // Right output may have more spaces or digits than the answer, and JSON's escapes can triple a text.
  const Bytes limit = std::max(largest, std::min(std::max(usual, 4 * largest), ceiling));
  if (limit == std::min(Limits().output, ceiling)) return {};
  return problem.limits.set(Limit::output, str("{}K", (limit + 1_KiB - 1) / 1_KiB));
}

}  // namespace stockade::judge
