#include "jobs/trial/report.h"

#include "formats/outcome_json.h"

namespace stockade::trial {
namespace {

constexpr size_t most_restored_paths = 10'000;

json::object criterion_json(const CriterionResult& result) {
  const Criterion& criterion = *result.criterion;
  json::object object{
      {"name", json_text(criterion.name)},   {"type", name(criterion.type)},
      {"weight", criterion.weight},          {"score", result.broke ? Json() : Json(result.rewards.score)},
      {"passed", result.rewards.score == 1}, {"message", text_or_null(result.message)}};
  if (criterion.type == CriterionType::agent_judge) object["reasons"] = json_texts(result.rewards.reasons);
  if (!result.log.empty()) object["log"] = result.log;
  if (result.outcome) object["outcome"] = to_json(*result.outcome);
  if (result.judged) object["report"] = to_json(*result.judged);
  return object;
}

// A test script's own names come first, and win.
json::object rewards_json(const std::vector<CriterionResult>& results) {
  json::object rewards;
  for (const CriterionResult& result : results) {
    for (const auto& [key, value] : result.rewards.named) rewards[valid_utf8(key)] = value;
    const bool is_script = result.criterion->type == CriterionType::test_script;
    if (result.rewards.named.empty())
      rewards.emplace(is_script ? "reward" : result.criterion->name, result.rewards.score);
  }
  return rewards;
}

json::object call_json(const MockCall& call) {
  return {{"tool", call.tool},
          {"argv", json_texts(call.argv)},
          {"answer", name(call.answer)},
          {"entry", json_or_null(call.entry)},
          {"exit_code", call.exit_code}};
}

json::object bundle_json(const StagedBundle& bundle) {
  return {{"target", json_text(bundle.target)}, {"left_out", json_texts(bundle.left_out)}};
}

json::array array_of(const auto& items, auto to_object) {
  json::array objects;
  for (const auto& item : items) objects.push_back(to_object(item));
  return objects;
}

}  // namespace

Blame TrialReport::blame() const {
  if (error) return error->blame();
  return score == 1 ? Blame::none : Blame::program;
}

json::object to_json(const TrialReport& report) {
  const Work nothing;
  const Work& work = report.work ? *report.work : nothing;
  json::object object{{"score", json_or_null(report.score)},
                      {"rewards", report.score ? rewards_json(report.results) : json::object()},
                      {"blame", name(report.blame())},
                      {"retryable", report.error && report.error->retryable()},
                      {"error", to_json(report.error)},
                      {"agent", work.outcome.backend.empty() ? Json() : Json(to_json(work.outcome))},
                      {"limits", json_or_null(report.limits)}};
  object["criteria"] = array_of(report.results, criterion_json);
  object["mock_calls"] = array_of(work.log.calls, call_json);
  uint64_t omitted = 0;
  for (const auto& [tool, count] : work.log.omitted) omitted += count;
  object["mock_calls_omitted"] = omitted;
  report.network.add_to(object);

  const size_t listed = std::min(work.restored.size(), most_restored_paths);
  object["restored"] =
      json_texts({work.restored.begin(), work.restored.begin() + static_cast<ptrdiff_t>(listed)});
  object["restored_omitted"] = work.restored.size() - listed;
  object["bundles"] = array_of(report.bundles, bundle_json);
  object["reference"] = nullptr;
  if (const auto& check = report.reference)
    object["reference"] = {{"passed", check->passed}, {"cached", check->cached}};
  return object;
}

}  // namespace stockade::trial
