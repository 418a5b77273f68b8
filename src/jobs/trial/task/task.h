// A task: what an agent is asked to do, and how its work is graded. docs/tasks.md has the format.
#pragma once

#include "jobs/trial/mocks/fixture.h"
#include "jobs/trial/task/pattern.h"
#include "languages/catalog.h"
#include "policy/host_port.h"

namespace stockade::trial {

// Where things are in a trial's boxes.
constexpr std::string_view app_folder = "/app";
constexpr std::string_view home_folder = "/home/agent";
constexpr std::string_view logs_folder = "/logs";
constexpr std::string_view tests_folder = "/tests";
constexpr std::string_view solution_folder = "/solution";
constexpr std::string_view own_inputs = "/.stockade-inputs";

// What one command of a trial gets.
struct Grant {
  Duration timeout = 10min;
  Words environment;
  std::vector<HostPort> hosts;
  bool is_closed = false;  // to all other hosts, even where the operator offers the public ones
  std::string user;        // the image's, if empty
};

// A command that must succeed in the agent's box before the agent starts.
struct HealthCheck {
  std::string command;
  double interval = 5;
  double timeout = 15;  // in seconds
};

struct Bundle {
  std::string source;
  std::string target;
  std::optional<Words> folders;  // instead of the usual ones
  std::string manifest;          // a path, instead of the bundle's own file
};

// The tool behind a mock, for the calls that are passed through.
struct RealTool {
  std::vector<Words> prefixes;
  Words flags;
  Words command;
  std::string program;  // on the host, if the command is a file of the task
  Grant grant{.timeout = 1min};
};

struct Mock {
  std::string tool;
  Fixture fixture;
  uint64_t max_requests = 1000;
  RealTool real;
};

enum class CriterionType : uint8_t {
  file_exists,
  file_contains,
  file_matches_regex,
  cli_called,
  run_command,
  agent_judge,
  judge,
  test_script,
};
constexpr auto names_of(CriterionType) {
  return names("file_exists", "file_contains", "file_matches_regex", "cli_called", "run_command",
               "agent_judge", "judge", "test_script");
}

struct CallCount {
  size_t mock = 0;
  Words argv;
  std::optional<MatchMode> mode;  // without one, any call that extends `argv` counts
  uint64_t least = 1;
  uint64_t most = UINT64_MAX;
};

// Each type uses some of the fields.
struct Criterion {
  CriterionType type = CriterionType::test_script;
  std::string name;
  double weight = 1;

  std::string path;  // absolute, in the box
  std::string text;
  std::optional<Pattern> pattern;
  json::object request;
  CallCount calls;
  Words command;
  Grant grant;
};

enum class History : uint8_t { prune, keep, remove };
constexpr auto names_of(History) { return names("prune", "keep", "remove"); }

// Where an image comes from: a registry, or else a folder with a Dockerfile.
struct ImageSource {
  std::string reference;
  std::string folder;

  bool is_given() const { return !reference.empty() || !folder.empty(); }
};

struct Task {
  // Real paths on the host. One that the task lacks is empty.
  std::string folder;
  std::string workspace;
  std::string uploads;  // environment/, where it has no Dockerfile
  std::string tests;
  std::string solution;
  Words answer_key;  // the last two, and each other file that an agent must not read

  std::string instruction;
  Words solve_command;
  Words solution_environment;
  std::string scripts;  // the text of the shell scripts and commands that grade

  ImageSource image;
  std::string unused_environment;  // a file in environment/, where the task has no image to put it in
  ImageSource tests_image;         // if the tests get only the artifacts
  Words artifacts;
  std::optional<Duration> build_timeout;
  std::optional<HealthCheck> health_check;
  std::string needs_internet;  // the key that says so
  std::string needs_root;      // likewise
  std::string workdir;         // empty for the image's
  StatedLimits limits;
  Grant agent{.timeout = 1h};
  Grant verifier;
  std::string reward;  // the field of reward.json that is the score

  std::optional<History> history;
  Words protect;
  std::vector<Bundle> bundles;
  std::vector<Mock> mocks;
  std::vector<Criterion> criteria;

  std::vector<Error> lacks;  // what it asks for and cannot have. A trial is refused for any of them

  // Whether it was written for a workspace at /app, whatever its image says.
  bool expects_app() const;

  // For the agent, the criteria and the real tools.
  std::vector<HostPort> listed_hosts() const;
};

// NAME=VALUE, for each ${NAME} in task.toml. A task gets nothing of the host's environment but these.
struct TaskVariables {
  Words agents;
  Words withheld;  // from the agent
};

Result<Task> load_task(const std::string& path, const TaskVariables& variables, const Catalog& catalog);

// Whether a bundle can be put at its target, beside those before it.
Result<void> check_target(const std::string& target, std::span<const Bundle> others);

}  // namespace stockade::trial
