// The tables of task.toml that Harbor defines. A key is honoured, or refused by name.
#include "base/file.h"
#include "base/path.h"
#include "formats/document.h"
#include "jobs/trial/task/task_reader.h"

namespace stockade::trial {
namespace {

bool asks_for_nothing(const Json* value) {
  return value == nullptr || *value == 0 || *value == json::array() || *value == json::object();
}

void refuse_key(const Fields& fields, std::string_view table, std::string_view key, std::string_view why,
                Task& task) {
  if (asks_for_nothing(fields[key])) return;
  task.lacks.push_back({ErrorKind::unsupported,
                        str("task.toml: {}{}{}: {}", table, table.empty() ? "" : ": ", key, why),
                        "Remove the key if the task can do without."});
}

Result<void> read_user(const Fields& fields, std::string_view table, Task& task, Grant& grant) {
  if (!fields.has("user")) return {};
  grant.user = TRY(with_context("user", single_text(*fields["user"])));
  task.needs_root = str("{}: user", table);
  return {};
}

Result<void> set_limit(const Fields& fields, std::string_view key, std::string_view unit, Limit limit,
                       StatedLimits& into) {
  if (fields[key] == nullptr) return {};
  const Words amount = TRY(with_context(key, texts_of(*fields[key], false)));
  return with_context(key, into.set(limit, str("{}{}", amount.front(), unit)));
}

// A table that states a mode replaces what [environment] said.
Result<void> read_network(const Fields& fields, std::string_view table, Task& task, Grant& grant) {
  constexpr auto modes = names("public", "no-network", "allowlist");
  const auto mode = TRY(fields.text("network_mode"));
  if (mode && !contains(modes, *mode)) return unknown("network_mode", *mode, modes);
  if (mode) grant.hosts.clear();
  if (mode) grant.is_closed = mode != "public";
  if (mode == "public") task.needs_internet = str("{}.network_mode", table);
  if (mode.value_or("allowlist") != "allowlist") return {};
  for (const std::string& host : TRY(fields.words("allowed_hosts"))) {
    for (const uint16_t port : std::array<uint16_t, 2>{443, 80}) {
      grant.hosts.push_back(TRY(
          with_context("allowed_hosts", host.starts_with("*.") ? parse_host_pattern(str("{}:{}", host, port))
                                                               : parse_host_port(host, port))));
    }
  }
  return {};
}

Result<HealthCheck> read_health_check(const Json* table) {
  const Fields fields = TRY(Fields::of(table, names("command", "interval_sec", "timeout_sec",
                                                    "start_period_sec", "start_interval_sec", "retries")));
  HealthCheck check{TRY(fields.needed_text("command"))};
  check.interval = std::clamp(TRY(fields.amount("interval_sec")).value_or(check.interval), 0.1, 600.0);
  const double attempt = check.interval + TRY(fields.amount("timeout_sec")).value_or(30);
  check.timeout = std::clamp(TRY(fields.amount("start_period_sec")).value_or(0) +
                                 (attempt * TRY(fields.amount("retries")).value_or(3)),
                             1.0, 3600.0);
  return check;
}

Result<void> add_artifact(const Json& item, Task& task) {
  std::string path = text_of(item, "");
  if (item.is_object()) {
    const Fields fields = TRY(Fields::of(&item, names("source", "destination", "exclude", "service")));
    path = TRY(fields.needed_text("source"));
    if (TRY(fields.text("service")).value_or("main") != "main")
      refuse_key(fields, "artifacts", "service", "a trial has one container", task);
  }
  if (path.empty() || contains(split(path, '/'), "..") || normal_path(path) == "/")
    return invalid("expected a path");
  task.artifacts.push_back(normal_path(path));
  return {};
}

Result<void> read_resources(const Fields& fields, StatedLimits& limits) {
  TRY(set_limit(fields, "cpus", "", Limit::cpus, limits));
  TRY(set_limit(fields, "memory", "", Limit::memory, limits));
  TRY(set_limit(fields, "memory_mb", "M", Limit::memory, limits));
  TRY(set_limit(fields, "storage", "", Limit::disk, limits));
  return set_limit(fields, "storage_mb", "M", Limit::disk, limits);
}

Result<Fields> environment_fields(const Json* table, std::string_view name, Task& task) {
  const Fields fields = TRY(Fields::of(
      table, names("build_timeout_sec", "docker_image", "os", "cpus", "memory", "memory_mb", "storage",
                   "storage_mb", "gpus", "gpu_types", "tpu", "allow_internet", "network_mode",
                   "allowed_hosts", "mcp_servers", "env", "skills_dir", "healthcheck", "workdir")));
  for (const char* key : {"gpus", "gpu_types", "tpu"})
    refuse_key(fields, name, key, "a box has no accelerators", task);
  refuse_key(fields, name, "mcp_servers", "Stockade cannot configure an agent's servers", task);
  refuse_key(fields, name, "skills_dir", "skills come as stockade.bundles", task);
  if (lowercase(TRY(fields.text("os")).value_or("linux")) != "linux")
    refuse_key(fields, name, "os", "a box is Linux", task);
  return fields;
}

Result<void> read_environment_table(const Json* table, const TaskReader& reader) {
  Task& task = *reader.task;
  const Fields fields = TRY(environment_fields(table, "environment", task));
  task.image.reference = TRY(fields.text("docker_image")).value_or("");
  if (const auto seconds = TRY(fields.amount("build_timeout_sec")))
    task.build_timeout = std::chrono::seconds(static_cast<int64_t>(std::clamp(*seconds, 1.0, 1e6)));
  if (const auto workdir = TRY(fields.text("workdir"))) {
    task.workdir = normal_path(path_from(app_folder, *workdir));
    if (!is_within(task.workdir, app_folder)) task.needs_root = "environment: workdir";
  }
  if (fields.has("healthcheck")) {
    task.health_check = TRY(with_context("healthcheck", read_health_check(fields["healthcheck"])));
    task.needs_root = "environment: healthcheck";
  }
  TRY(read_resources(fields, task.limits));
  const std::optional<bool> internet = TRY(fields.flag("allow_internet"));
  if (internet == true) task.needs_internet = "environment.allow_internet";
  task.agent.is_closed = internet == false;
  TRY(read_network(fields, "environment", task, task.agent));
  TRY(reader.read_environment(fields, TaskReader::Seen::by_agent, task.agent.environment));
  task.verifier = {task.verifier.timeout, task.agent.environment, task.agent.hosts, task.agent.is_closed};
  return {};
}

Result<void> read_agent_table(const Json* table, const TaskReader& reader) {
  Task& task = *reader.task;
  const Fields fields = TRY(Fields::of(table, names("timeout_sec", "user", "network_mode", "allowed_hosts")));
  TRY(read_user(fields, "agent", task, task.agent));
  TRY(read_network(fields, "agent", task, task.agent));
  return reader.read_grant(fields, task.agent);
}

// A separate verifier that has no image of its own is graded like any other, in a box of its own.
Result<void> read_tests_image(const Fields& verifier, const TaskReader& reader) {
  Task& task = *reader.task;
  constexpr auto modes = names("shared", "separate");
  const std::string mode =
      TRY(verifier.text("environment_mode")).value_or(verifier.has("environment") ? "separate" : "shared");
  if (!contains(modes, mode)) return unknown("environment_mode", mode, modes);
  if (mode == "shared") return {};
  const Fields fields = TRY(
      with_context("environment", environment_fields(verifier["environment"], "verifier.environment", task)));
  for (const char* key : {"healthcheck", "workdir"})
    refuse_key(fields, "verifier.environment", key, "put it in the tests' Dockerfile or script", task);
  task.tests_image.reference = TRY(fields.text("docker_image")).value_or("");
  if (!task.tests.empty() && TRY(checked_lstat(task.tests + "/Dockerfile")))
    task.tests_image.folder = task.tests;
  if (task.tests_image.is_given()) task.needs_root = "verifier: environment_mode";
  if (task.tests_image.is_given() && task.criteria.empty())  // the image has the script
    task.criteria.push_back({.name = "test.sh", .command = {"bash", path_from(tests_folder, "test.sh")}});
  TRY(read_network(fields, "verifier.environment", task, task.verifier));
  return reader.read_environment(fields, TaskReader::Seen::not_by_agent, task.verifier.environment);
}

Result<void> read_verifier_table(const Json* table, const TaskReader& reader) {
  Task& task = *reader.task;
  const Fields fields =
      TRY(Fields::of(table, names("timeout_sec", "env", "user", "network_mode", "allowed_hosts",
                                  "environment_mode", "environment", "collect")));
  TRY(read_user(fields, "verifier", task, task.verifier));
  refuse_key(fields, "verifier", "collect", "no command runs in the agent's box after the agent", task);
  TRY(read_tests_image(fields, reader));
  TRY(read_network(fields, "verifier", task, task.verifier));
  return reader.read_grant(fields, task.verifier);
}

Result<void> read_solution_table(const Json* table, const TaskReader& reader) {
  return reader.read_environment(TRY(Fields::of(table, names("env"))), TaskReader::Seen::not_by_agent,
                                 reader.task->solution_environment);
}

}  // namespace

Result<void> read_harbor_tables(const Fields& top, const TaskReader& reader) {
  for (const char* key : {"steps", "multi_step_reward_strategy"})
    refuse_key(top, "", key, "a trial has one step", *reader.task);
  TRY(top.each("artifacts", [&](const Json& item) { return add_artifact(item, *reader.task); }));
  TRY(with_context("environment", read_environment_table(top["environment"], reader)));
  TRY(with_context("agent", read_agent_table(top["agent"], reader)));
  TRY(with_context("verifier", read_verifier_table(top["verifier"], reader)));
  return with_context("solution", read_solution_table(top["solution"], reader));
}

}  // namespace stockade::trial
