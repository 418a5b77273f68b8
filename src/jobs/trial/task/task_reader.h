// What the readers of task.toml's tables share.
#pragma once

#include "formats/fields.h"
#include "jobs/trial/task/task.h"

namespace stockade::trial {

struct TaskReader {
  Task* task;
  const TaskVariables* variables;
  const Catalog* catalog;

  // The real path of `name` in the task's folder. An error names the `key` that gave it.
  Result<std::string> own_path(std::string_view key, const std::string& name) const;

  // A JSON file of the task, which becomes a part of the answer key.
  Result<Json> secret_json(const Fields& fields, std::string_view key) const;

  // Both add the table's `env` to `into`. `read_grant` also reads `timeout_sec` and `allow_hosts`.
  enum class Seen : uint8_t { by_agent, not_by_agent };
  Result<void> read_environment(const Fields& fields, Seen seen, Words& into) const;
  Result<void> read_grant(const Fields& fields, Grant& into) const;
};

Result<void> read_hosts(const Fields& fields, std::string_view key, std::vector<HostPort>& into);

// The tables that Harbor defines, [stockade], and one of its criteria.
Result<void> read_harbor_tables(const Fields& top, const TaskReader& reader);
Result<void> read_own_table(const Json* table, const TaskReader& reader);
Result<Criterion> read_criterion(const Json& table, const TaskReader& reader);

}  // namespace stockade::trial
