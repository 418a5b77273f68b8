#include "jobs/trial/report.h"

#include <set>

#include "base/path.h"
#include "formats/encoding.h"
#include "formats/outcome_json.h"

namespace stockade::trial {
namespace {

constexpr size_t most_listed_paths = 10'000;

json::object criterion_json(const CriterionResult& result) {
  const Criterion& criterion = *result.criterion;
  json::object object{
      {"name", json_text(criterion.name)},   {"type", name(criterion.type)},
      {"weight", criterion.weight},          {"score", result.broke ? Json() : Json(result.rewards.score)},
      {"passed", result.rewards.score == 1}, {"message", text_or_null(result.message)}};
  if (criterion.type == CriterionType::agent_judge) object["reasons"] = json_texts(result.rewards.reasons);
  if (!result.log.empty()) object["log"] = result.log;
  if (result.run) object["outcome"] = to_json(result.run->outcome);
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

void add_list(json::object& object, const std::string& key, json::array list) {
  const size_t omitted = list.size() - std::min(list.size(), most_listed_paths);
  list.resize(list.size() - omitted);
  object[key] = std::move(list);
  object[key + "_omitted"] = omitted;
}

std::string_view change_of(const ChangedFile& file) {
  if (file.is_new()) return "added";
  return file.difference == Difference::removed ? "removed" : "modified";
}

bool is_listed(const ChangedFile& file) {
  const bool is_new_folder = S_ISDIR(file.entry.mode) && file.is_new();
  return file.is_change() && file.hold != Hold::ignored && !is_new_folder;
}

std::optional<Finding> finding_for(const ChangedFile& file, const std::string& path) {
  switch (file.hold) {
    case Hold::link:
      return {{"link_to_tests", path, "it could lead to the tests or the reward, so it was left out"}};
    case Hold::protected_path: return {{"protected_path", path, "the tests got it as the task has it"}};
    case Hold::tool:
      return {{"changed_tool", path, str("the tests rely on {}, so they got the image's own", file.tool)}};
    default: return std::nullopt;
  }
}

// A change to a tool is one finding, however many files it has.
void add_changes(json::object& object, const TrialReport& report, const Work& work) {
  const bool kept_packages = std::ranges::any_of(report.results, &CriterionResult::kept_packages);
  const Grader grader{.needed_tools = report.check ? report.check->needed_tools : Words()};
  json::array changed;
  std::set<std::string> restored;
  std::set<Finding> findings;
  std::set<std::string> tools;
  const auto restore = [&](const std::string& path) {
    restored.insert(path.starts_with(report.workspace + '/') ? path.substr(report.workspace.size() + 1)
                                                             : path);
  };
  for (const ChangedFile& file : work.layer ? std::span(work.layer->files()) : std::span<ChangedFile>()) {
    if (!is_listed(file)) continue;
    const std::string path = "/" + file.path();
    changed.push_back(changed.size() < most_listed_paths
                          ? Json{{"path", json_text(path)}, {"change", change_of(file)}}
                          : Json());
    if (!grader.is_held(file, kept_packages)) continue;
    restore(path);
    const bool is_repeat = file.hold == Hold::tool && !tools.insert(file.tool).second;
    if (const auto finding = finding_for(file, path); finding && !is_repeat) findings.insert(*finding);
  }
  for (const CriterionResult& result : report.results) {
    for (const Finding& finding : result.run ? std::span(result.run->findings) : std::span<const Finding>()) {
      findings.insert(finding);
      if (finding.kind == "test_hook") restore(finding.path);
    }
  }
  add_list(object, "restored", json_texts({restored.begin(), restored.end()}));
  add_list(object, "changed", std::move(changed));
  add_list(object, "detected", array_of(findings, [](const Finding& each) {
             return json::object{{"kind", each.kind},
                                 {"path", text_or_null(each.path)},
                                 {"message", json_text(each.message)}};
           }));
}

std::string utc_text(time_t moment) {
  tm parts{};
  gmtime_r(&moment, &parts);
  std::string text(32, '\0');
  text.resize(strftime(text.data(), text.size(), "%FT%TZ", &parts));
  return text;
}

void add_origin(json::object& object, const TrialReport& report) {
  object["task"] = text_or_null(report.task);
  object["task_digest"] = text_or_null(report.task_digest);
  object["command"] = json_texts(report.command);
  object["setup_digest"] = text_or_null(report.setup_digest);
  object["image"] = report.image;
  object["root"] = report.has_root;
  object["workspace"] = text_or_null(report.workspace);
  object["started_at"] = utc_text(report.started_at);
  object["finished_at"] = utc_text(time(nullptr));
  json::object& seconds = object["seconds"].emplace_object();
  for (const auto& [step, time] : report.times) seconds[step] = in_seconds(time);
}

}  // namespace

void add_check(json::object& object, const std::optional<TaskCheck>& check) {
  object["reference"] = object["check"] = nullptr;
  if (!check) return;
  const bool passed = !check->error || check->error->kind != ErrorKind::reference_failed;
  if (check->reference_score) object["reference"] = {{"passed", passed}, {"cached", check->cached}};
  object["check"] = {{"usable", !check->error},
                     {"reference_score", json_or_null(check->reference_score)},
                     {"idle_score", json_or_null(check->idle_score)},
                     {"cached", check->cached}};
}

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

  object["gateways"] = report.gateways;
  add_changes(object, report, work);
  object["services"] = array_of(work.ports, [](const Port& port) { return port.number; });
  object["git_history"] = nullptr;
  if (report.git)
    object["git_history"] = {{"action", name(report.git->history)},
                             {"removed", json_texts(report.git->removed)}};
  object["bundles"] = array_of(report.bundles, bundle_json);
  add_check(object, report.check);
  add_origin(object, report);
  return object;
}

}  // namespace stockade::trial
