// One entry of `criteria`.
#include "base/path.h"
#include "jobs/judge/request.h"
#include "jobs/trial/task/task_reader.h"

namespace stockade::trial {
namespace {

std::vector<std::string_view> keys_of(CriterionType type) {
  switch (type) {
    case CriterionType::file_exists: return {"path"};
    case CriterionType::file_contains: return {"path", "text"};
    case CriterionType::file_matches_regex: return {"path", "pattern"};
    case CriterionType::cli_called: return {"tool", "argv", "match_mode", "min_count", "max_count"};
    case CriterionType::judge: return {"path", "request"};
    case CriterionType::run_command:
    case CriterionType::agent_judge:
    case CriterionType::test_script: return {"command", "timeout_sec", "env", "allow_hosts"};
  }
  return {};
}

Result<CriterionType> read_type(const Json& table) {
  const Json* given = table.is_object() ? table.get_object().if_contains("type") : nullptr;
  if (given == nullptr && table.is_object()) TRY(check_spelling(table.get_object(), names("type")));
  if (given == nullptr || !given->is_string()) return invalid("expected a table with a type");
  const auto type = named<CriterionType>(given->get_string());
  if (type && type != CriterionType::test_script) return *type;
  constexpr auto all = names_of(CriterionType{});
  return unknown("type", given->get_string(), std::span(all).first(all.size() - 1));
}

Result<std::string> read_path(const Fields& fields) {
  const std::string given = TRY(fields.needed_text("path"));
  std::string path = normal_path(path_from(app_folder, given));
  if (!is_within(path, app_folder) || !is_plain_name(path.substr(1)))
    return invalid("path: '{}' is not inside {}", given, app_folder);
  return path;
}

Result<CallCount> read_calls(const Fields& fields, const Task& task) {
  const std::string tool = TRY(fields.needed_text("tool"));
  const auto mock = std::ranges::find(task.mocks, tool, &Mock::tool);
  if (mock == task.mocks.end()) return invalid("tool: the task has no mock of {}", tool);
  if (fields["argv"] != nullptr && !fields["argv"]->is_array())
    return invalid("argv: expected a list of words");
  CallCount calls{static_cast<size_t>(mock - task.mocks.begin()), TRY(fields.words("argv"))};
  if (const auto mode = TRY(fields.text("match_mode")))
    calls.mode = TRY(parse_name<MatchMode>("match_mode", *mode));
  calls.most = TRY(fields.count("max_count")).value_or(UINT64_MAX);
  calls.least = TRY(fields.count("min_count")).value_or(std::min<uint64_t>(calls.most, 1));
  if (calls.least > calls.most) return invalid("min_count: it is above max_count");
  return calls;
}

Result<Words> read_command(const Fields& fields) {
  Words words = TRY(fields.words("command"));
  if (words.empty() || trim(words.front()).empty()) return invalid("command: it is missing");
  return fields["command"]->is_array() ? words : Words{"sh", "-c", words.front()};
}

// Read once now, so that a mistake in it is found before the agent works.
Result<json::object> read_judge_request(const Fields& fields, const TaskReader& reader) {
  Json request = fields["request"] != nullptr && fields["request"]->is_object()
                     ? *fields["request"]
                     : TRY(reader.secret_json(fields, "request"));
  if (!request.is_object()) return invalid("request: expected an object");
  request.get_object()["source"] = "";
  TRY(with_context("request", judge::read_request(request, *reader.catalog)));
  return std::move(request.get_object());
}

Result<void> read_details(const Fields& fields, const TaskReader& reader, Criterion& criterion) {
  const CriterionType type = criterion.type;
  if (type == CriterionType::cli_called) {
    criterion.calls = TRY(read_calls(fields, *reader.task));
    return {};
  }
  if (type == CriterionType::run_command || type == CriterionType::agent_judge) {
    criterion.command = TRY(read_command(fields));
    criterion.grant = reader.task->verifier;
    if (type == CriterionType::agent_judge && fields["allow_hosts"] != nullptr) criterion.grant.hosts.clear();
    return reader.read_grant(fields, criterion.grant);
  }
  criterion.path = TRY(read_path(fields));
  if (type == CriterionType::file_contains) criterion.text = TRY(fields.needed_text("text"));
  if (type == CriterionType::file_matches_regex)
    criterion.pattern = TRY(with_context("pattern", Pattern::compile(TRY(fields.needed_text("pattern")))));
  if (type == CriterionType::judge) criterion.request = TRY(read_judge_request(fields, reader));
  return {};
}

}  // namespace

Result<Criterion> read_criterion(const Json& table, const TaskReader& reader) {
  const std::vector<Criterion>& earlier = reader.task->criteria;
  Criterion criterion{.type = TRY(read_type(table))};
  std::vector<std::string_view> keys = keys_of(criterion.type);
  keys.insert(keys.end(), {"type", "name", "weight"});
  const Fields fields = TRY(Fields::of(&table, keys));

  const auto alike = std::ranges::count(earlier, criterion.type, &Criterion::type);
  const std::string usual =
      alike == 0 ? std::string(name(criterion.type)) : str("{}_{}", name(criterion.type), alike + 1);
  criterion.name = TRY(fields.text("name")).value_or(usual);
  if (std::ranges::count(earlier, criterion.name, &Criterion::name) > 0)
    return invalid("name: another criterion is called {}", criterion.name);
  criterion.weight = TRY(fields.amount("weight")).value_or(1);
  TRY(read_details(fields, reader, criterion));
  return criterion;
}

}  // namespace stockade::trial
