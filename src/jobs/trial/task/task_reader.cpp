#include "jobs/trial/task/task_reader.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "formats/exact_json.h"

namespace stockade::trial {
namespace {

std::optional<std::string> value_in(const Words& variables, std::string_view name) {
  std::optional<std::string> last;
  for (const std::string& each : variables) {
    if (each.starts_with(str("{}=", name))) last = each.substr(name.size() + 1);
  }
  return last;
}

// As Harbor has it: a value that is ${NAME} or ${NAME:-DEFAULT}, and nothing else.
Result<std::string> expand(const std::string& value, const TaskVariables& variables, TaskReader::Seen seen) {
  if (!value.starts_with("${") || value.find('}') != value.size() - 1) return value;
  const std::string inside = value.substr(2, value.size() - 3);
  const std::string name = inside.substr(0, inside.find(":-"));
  const bool for_agent = seen == TaskReader::Seen::by_agent;
  if (auto found = for_agent ? std::nullopt : value_in(variables.withheld, name)) return *found;
  if (auto found = value_in(variables.agents, name)) return *found;
  if (name != inside) return inside.substr(name.size() + 2);
  return invalid("the task needs the variable {}", name)
      .advise("Set it, and pass it with {} {}.", for_agent ? "--env" : "--task-env", name);
}

}  // namespace

Result<std::string> TaskReader::own_path(std::string_view key, const std::string& name) const {
  if (!is_plain_name(normal_path(name)))
    return invalid("{}: '{}' is not inside the task's folder", key, name);
  return with_context(key, as_invalid(real_path(path_from(task->folder, name))));
}

Result<Json> TaskReader::secret_json(const Fields& fields, std::string_view key) const {
  const std::string path = task->answer_key.emplace_back(TRY(own_path(key, TRY(fields.needed_text(key)))));
  return with_context(path, parse_exact(TRY(with_context(key, load_text(path, 64_MiB)))));
}

Result<void> TaskReader::read_environment(const Fields& fields, Seen seen, Words& into) const {
  const Json* table = fields["env"];
  if (table == nullptr) return {};
  if (!table->is_object()) return invalid("env: expected a table, such as {{ NAME = \"value\" }}");
  Words expanded;
  for (const std::string& variable : TRY(with_context("env", variables_of(*table)))) {
    const size_t equals = variable.find('=');
    if (equals == 0) return invalid("env: a variable needs a name");
    auto value = with_context("task.toml", expand(variable.substr(equals + 1), *variables, seen));
    if (value) expanded.push_back(variable.substr(0, equals + 1) + *value);
    if (!value) task->lacks.push_back(std::move(value.error()));
  }
  set_variables(into, expanded);
  return {};
}

Result<void> TaskReader::read_grant(const Fields& fields, Grant& into) const {
  if (const auto seconds = TRY(fields.amount("timeout_sec"))) {
    constexpr double most_seconds = 7 * 24 * 3600;
    if (*seconds < 0.001 || *seconds > most_seconds)
      return invalid("timeout_sec: {} is not from 1ms to a week", *seconds);
    into.timeout = std::chrono::duration_cast<Duration>(std::chrono::duration<double>(*seconds));
  }
  TRY(read_environment(fields, Seen::not_by_agent, into.environment));
  return read_hosts(fields, "allow_hosts", into.hosts);
}

Result<void> read_hosts(const Fields& fields, std::string_view key, std::vector<HostPort>& into) {
  for (const std::string& host : TRY(fields.words(key)))
    into.push_back(TRY(with_context(key, parse_host_port(host))));
  return {};
}

}  // namespace stockade::trial
