// What the readers of task.toml's tables share.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include "formats/fields.h"
#include "jobs/trial/task/task.h"

namespace stockade::trial {

struct Reading {
  Task* task;
  const TaskVariables* variables;
  const Catalog* catalog;

  // The real path of something that the task has, by its name there.
  Result<std::string> own_path(const Fields& fields, std::string_view key) const;

  // A JSON file of the task, which becomes a part of the answer key.
  Result<Json> secret_json(const Fields& fields, std::string_view key) const;

  // Each takes what the table states, over what `into` has: `env`; and `timeout_sec` and `allow_hosts` too.
  enum class Seen : uint8_t { by_agent, not_by_agent };
  Result<void> read_environment(const Fields& fields, Seen seen, Words& into) const;
  Result<void> read_grant(const Fields& fields, Grant& into) const;
};

Result<void> read_hosts(const Fields& fields, std::string_view key, std::vector<HostPort>& into);

// The tables that Harbor defines, [stockade], and one of its criteria.
Result<void> read_harbor_tables(const Fields& top, const Reading& reading);
Result<void> read_own_table(const Json* table, const Reading& reading);
Result<Criterion> read_criterion(const Json& table, const Reading& reading);

// The working folder of the last stage, if the file sets one. A variable that it does not set stays as
// written.
std::optional<std::string> dockerfile_workdir(std::string_view dockerfile);

}  // namespace stockade::trial
