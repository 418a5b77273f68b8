// The tables of task.toml that Harbor defines. A key is honoured, or refused by name.
#include "base/path.h"
#include "jobs/trial/task/reading.h"

namespace stockade::trial {
namespace {

bool asks_for_nothing(const Json* value) {
  return value == nullptr || *value == 0 || *value == json::array() || *value == json::object();
}

Result<void> refuse_key(const Fields& fields, std::string_view key, std::string_view why) {
  if (asks_for_nothing(fields[key]) && (key != "user" || fields[key] == nullptr)) return {};
  return fail(ErrorKind::unsupported, "{}: {}", key, why)
      .advise("Remove the key if the task can do without.");
}

constexpr std::string_view why_no_user = "each box has an unprivileged user of its own, and is never root";

Result<void> set_limit(const Fields& fields, std::string_view key, std::string_view unit, Limit limit,
                       StatedLimits& into) {
  if (fields[key] == nullptr) return {};
  const Words amount = TRY(with_context(key, texts_of(*fields[key], false)));
  return with_context(key, into.set(limit, str("{}{}", amount.front(), unit)));
}

// A table that states a mode replaces what [environment] said.
Result<void> read_network(const Fields& fields, std::string_view table, Task& task,
                          std::vector<HostPort>& hosts) {
  constexpr auto modes = names("public", "no-network", "allowlist");
  const auto mode = TRY(fields.text("network_mode"));
  if (mode && !contains(modes, *mode)) return unknown("network_mode", *mode, modes);
  if (mode) hosts.clear();
  if (mode == "public") task.needs_internet = str("{}.network_mode", table);
  if (mode.value_or("allowlist") != "allowlist") return {};
  for (const std::string& host : TRY(fields.words("allowed_hosts"))) {
    for (const uint16_t port : std::array<uint16_t, 2>{443, 80})
      hosts.push_back(TRY(with_context("allowed_hosts", parse_host_port(host, port))));
  }
  return {};
}

Result<void> read_resources(const Fields& fields, StatedLimits& limits) {
  TRY(set_limit(fields, "cpus", "", Limit::cpus, limits));
  TRY(set_limit(fields, "memory", "", Limit::memory, limits));
  TRY(set_limit(fields, "memory_mb", "M", Limit::memory, limits));
  TRY(set_limit(fields, "storage", "", Limit::disk, limits));
  return set_limit(fields, "storage_mb", "M", Limit::disk, limits);
}

// `build_timeout_sec` has nothing to limit, since nothing is built.
Result<void> read_environment_table(const Json* table, const Reading& reading) {
  Task& task = *reading.task;
  const Fields fields = TRY(Fields::of(
      table, names("build_timeout_sec", "docker_image", "os", "cpus", "memory", "memory_mb", "storage",
                   "storage_mb", "gpus", "gpu_types", "tpu", "allow_internet", "network_mode",
                   "allowed_hosts", "mcp_servers", "env", "skills_dir", "healthcheck", "workdir")));
  for (const char* key : {"gpus", "gpu_types", "tpu"})
    TRY(refuse_key(fields, key, "a box has no accelerators"));
  for (const char* key : {"mcp_servers", "healthcheck"})
    TRY(refuse_key(fields, key, "a trial starts no services"));
  TRY(refuse_key(fields, "skills_dir", "skills come as stockade.bundles"));
  if (lowercase(TRY(fields.text("os")).value_or("linux")) != "linux")
    TRY(refuse_key(fields, "os", "a box is Linux"));

  if (auto image = TRY(fields.text("docker_image")); image != "") task.image = std::move(image);
  if (task.image) task.needs_image = "environment.docker_image";
  task.workdir = normal_path(path_from(app_folder, TRY(fields.text("workdir")).value_or(".")));
  if (!is_within(task.workdir, app_folder)) TRY(refuse_key(fields, "workdir", "an agent works in /app"));
  if (fields["workdir"] != nullptr) task.dockerfile_workdir.clear();
  TRY(read_resources(fields, task.limits));
  if (TRY(fields.flag("allow_internet")).value_or(false)) task.needs_internet = "environment.allow_internet";
  TRY(read_network(fields, "environment", task, task.agent.hosts));
  TRY(reading.read_environment(fields, Reading::Seen::by_agent, task.agent.environment));
  task.verifier.hosts = task.agent.hosts;
  task.verifier.environment = task.agent.environment;
  return {};
}

Result<void> read_agent_table(const Json* table, const Reading& reading) {
  const Fields fields = TRY(Fields::of(table, names("timeout_sec", "user", "network_mode", "allowed_hosts")));
  TRY(refuse_key(fields, "user", why_no_user));
  TRY(read_network(fields, "agent", *reading.task, reading.task->agent.hosts));
  return reading.read_grant(fields, reading.task->agent);
}

// Whatever `environment_mode` says, grading has a box of its own.
Result<void> read_verifier_table(const Json* table, const Reading& reading) {
  const Fields fields =
      TRY(Fields::of(table, names("timeout_sec", "env", "user", "network_mode", "allowed_hosts",
                                  "environment_mode", "environment", "collect")));
  TRY(refuse_key(fields, "user", why_no_user));
  TRY(refuse_key(fields, "environment", "grading uses the agent's image"));
  TRY(refuse_key(fields, "collect", "nothing runs in the agent's box after the agent"));
  TRY(read_network(fields, "verifier", *reading.task, reading.task->verifier.hosts));
  return reading.read_grant(fields, reading.task->verifier);
}

Result<void> read_solution_table(const Json* table, const Reading& reading) {
  return reading.read_environment(TRY(Fields::of(table, names("env"))), Reading::Seen::not_by_agent,
                                  reading.task->solution_environment);
}

}  // namespace

Result<void> read_harbor_tables(const Fields& top, const Reading& reading) {
  for (const char* key : {"steps", "multi_step_reward_strategy"})
    TRY(refuse_key(top, key, "a trial has one step"));
  TRY(refuse_key(top, "artifacts", "a trial keeps /app and /logs, and no other path"));
  TRY(with_context("environment", read_environment_table(top["environment"], reading)));
  TRY(with_context("agent", read_agent_table(top["agent"], reading)));
  TRY(with_context("verifier", read_verifier_table(top["verifier"], reading)));
  return with_context("solution", read_solution_table(top["solution"], reading));
}

}  // namespace stockade::trial
