#include <unistd.h>

#include "backends/select.h"
#include "base/file.h"
#include "base/interruption.h"
#include "base/path.h"
#include "formats/outcome_json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/run_files.h"
#include "frontends/cli/terminal.h"
#include "frontends/cli/trial_summary.h"
#include "jobs/trial/digests.h"
#include "jobs/trial/suite/suite.h"

namespace stockade::cli {
namespace {

constexpr auto trial_flags = with_common_flags(
    OptionSpec{"out", "DIR", "where the report, the work and the logs go"},
    OptionSpec{"oracle", "", "run the task's reference solution as the agent"},
    OptionSpec{"check", "", "only say whether each task is usable, and what it lacks"},
    OptionSpec{"attempts", "N", "attempts at each task (1)"},
    OptionSpec{"jobs", "N", "trials to run at once (1)"},
    OptionSpec{"gateway", "VARIABLE=URL", "set VARIABLE to an address that leads to the model at URL", true},
    OptionSpec{"secret", "NAME", "a key for the --gateway before it; the agent gets a placeholder", true},
    OptionSpec{"reward", "NAME", "the field of reward.json that is the score"},
    OptionSpec{"home", "DIR", "copy this into the agent's home folder"},
    OptionSpec{"preflight", "CMD",
               "a shell command that must succeed first, with the agent's keys and hosts"},
    OptionSpec{"bundle", "SRC:DEST", "give the agent a folder of skills, read-only", true},
    OptionSpec{"task_env", "NAME[=VALUE]", "a value for ${NAME} in task.toml, which the agent does not get",
               true},
    OptionSpec{"task_host", "ADDRESS:PORT", "a private address that a task may list among its hosts", true},
    OptionSpec{"tool_home", "DIR", "copy this into the home folder of a passthrough tool"},
    OptionSpec{"require_label", "NAME[=VALUE]", "refuse an image without this label", true}, json_flag);

constexpr std::string_view trial_help =
    R"(Usage: stockade trial [FLAG...] FOLDER --out DIR -- AGENT [ARG...]
       stockade trial [FLAG...] FOLDER --out DIR --oracle
       stockade trial [FLAG...] FOLDER --check

Runs AGENT with a task's instruction, on standard input and in place of {{instruction}}, and then grades its
work in another box. FOLDER is one task, or a folder of tasks. Run the same command again to resume those.

{}
It also takes the limits and the other flags of `stockade run`, such as --network, --env, --ro and
--image. They override the task's own.
One trial exits 0 for a score of 1, and 1 for a lower score. A suite exits 0 if every trial has a score.
Either exits 2 for a bad request or task, and 3 for a fault of the host or of the model's provider.
)";

Result<trial::Bundle> parse_bundle(const std::string& value) {
  const size_t colon = value.rfind(':');
  if (colon == std::string::npos) return invalid("'{}' is not SRC:DEST", value);
  return trial::Bundle{TRY(as_invalid(real_path(value.substr(0, colon)))),
                       normal_path(value.substr(colon + 1))};
}

// An agent must not be able to send one provider's key to another.
Result<void> add_secret(const std::string& value, std::vector<trial::GatewayRoute>& gateways) {
  if (gateways.empty())
    return invalid("only a gateway can put it in a request").advise("Put --gateway VARIABLE=URL before it.");
  Options parsed;
  TRY(set_option(parsed, "env", value));
  if (parsed.box.environment.variables.empty())
    return invalid("{} is not set", value).advise("Export it in the shell that runs Stockade.");
  std::ranges::move(parsed.box.environment.variables, std::back_inserter(gateways.back().secrets));
  return {};
}

Result<void> read_own_flags(const Flags& flags, trial::Setup& setup) {
  Options withheld;
  for (const auto& [key, value] : flags.given) {
    const auto* spec = std::ranges::find(trial_flags, key, &OptionSpec::key);
    if (spec != trial_flags.end() && !spec->value.empty() && value.empty())
      return invalid("{}: the value is empty", flag_name(key));
    if (key == "bundle") setup.bundles.push_back(TRY(with_context("--bundle", parse_bundle(value))));
    if (key == "task_env") TRY(with_context("--task-env", set_option(withheld, "env", value)));
    if (key == "task_host")
      setup.task_hosts.push_back(TRY(with_context("--task-host", parse_host_port(value))));
    if (key == "secret") TRY(with_context("--secret", add_secret(value, setup.gateways)));
    if (key == "gateway")
      setup.gateways.push_back(TRY(with_context("--gateway", trial::parse_gateway_route(value))));
    if (key == "require_label") setup.required_labels.push_back(value);
  }
  setup.task_variables = std::move(withheld.box.environment.variables);
  setup.reward = flags["reward"].value_or("");
  setup.out = flags["out"].value_or("");
  setup.oracle = flags["oracle"].has_value();
  setup.home = flags["home"].value_or("");
  setup.tool_home = flags["tool_home"].value_or("");
  setup.preflight = flags["preflight"].value_or("");
  return {};
}

// As for `run`, a file that the box would not see is brought along; but it stays out of the workspace.
Result<std::string> host_program(std::string command, Options options) {
  const size_t copies = options.copy_in.size();
  TRY(copy_command_in(command, options));
  return options.copy_in.size() > copies ? options.copy_in.back().host_path : "";
}

Result<trial::Setup> read_setup(const Flags& flags, const Config& config) {
  trial::Setup setup{.options = TRY(gather_options(flags, config, trial::default_options()))};
  setup.required_labels = config.required_labels;
  setup.image_folder = config.native.image_folder;
  TRY(read_own_flags(flags, setup));
  if (flags.operands.empty()) return invalid("trial takes a task's folder").advise("See --help.");
  setup.tasks = flags.operands.front();
  setup.agent.assign(flags.operands.begin() + 1, flags.operands.end());
  TRY(trial::validate_setup(setup));
  if (flags["check"]) {
    setup.out.clear();
    return setup;
  }
  if (setup.out.empty()) return invalid("trial takes --out DIR").advise("See --help.");
  if (setup.oracle != setup.agent.empty())
    return invalid("trial takes either --oracle, or an agent's command after `--`").advise("See --help.");
  if (!setup.oracle) setup.program = TRY(host_program(setup.agent.front(), setup.options));
  TRY(with_context("--out", as_invalid(make_folders(setup.out, 0777))));
  setup.out = TRY(real_path(setup.out));
  setup.digest = trial::digest_of_setup(setup);
  return setup;
}

Result<size_t> count_of_trials(const Flags& flags, std::string_view key) {
  const auto count = to_number(flags[key].value_or("1"));
  if (!count || *count < 1 || *count > 10'000)
    return invalid("{}: expected a number from 1 to 10000", flag_name(key));
  return *count;
}

bool is_one_trial(const Flags& flags) {
  const bool names_many = !flags.operands.empty() && is_folder(flags.operands.front()) &&
                          !trial::is_task(flags.operands.front()) &&
                          trial::find_tasks(flags.operands.front());
  return !flags["check"] && !flags["attempts"] && !names_many;
}

int conclude_trial(const Flags& flags, Progress& progress, const trial::TrialResult& result) {
  progress.clear();
  if (flags["json"]) {
    print(to_line(result.report));
  } else {
    print_summary(progress, result.report);
  }
  print_report_error(result.report);
  return exit_code_for(result.blame);
}

Result<int> run_one(const Flags& flags, const trial::Job& job, Progress& progress) {
  trial::Display display;
  display.output = TRY(shown_on(flags["json"] ? STDERR_FILENO : STDOUT_FILENO));
  display.error = TRY(shown_on(STDERR_FILENO));
  display.on_step = [&](std::string_view doing) { doing.empty() ? progress.clear() : progress.show(doing); };
  std::unique_ptr<trial::ReadyTask> ready;
  const auto task = [&]() -> const trial::ReadyTask& {
    return *(ready = trial::ReadyTask::prepare(job, job.setup.tasks, base_name(job.setup.tasks), display));
  };
  return conclude_trial(flags, progress, trial::attempt(job, job.setup.out, task, display));
}

Result<int> run_many(const Flags& flags, const trial::Job& job, Progress& progress) {
  trial::SuiteRequest request{TRY(trial::find_tasks(job.setup.tasks)),
                              TRY(count_of_trials(flags, "attempts")), TRY(count_of_trials(flags, "jobs"))};
  const bool only_checks = flags["check"].has_value();
  request.on_progress = [&](std::string_view doing) { progress.show(doing); };
  if (!flags["json"])
    request.on_result = std::bind_front(only_checks ? print_check : print_result, std::ref(progress));
  const Json summary = only_checks ? trial::check_suite(job, request) : TRY(trial::run_suite(job, request));
  progress.clear();
  if (flags["json"]) print(to_line(summary));
  if (!flags["json"] && !only_checks) print_suite_summary(progress, summary, flags["out"].value_or(""));
  return exit_code_for(worst_blame(summary));
}

Result<int> run_from_flags(const Flags& flags, Progress& progress) {
  if (flags.error) return Failure(*flags.error);
  const Config config = TRY(load_config(flags["config"]));
  trial::Setup setup = TRY(read_setup(flags, config));
  const Catalog catalog = TRY(with_context(config.path, Catalog::load(config.languages)));
  const Interruption interruption = TRY(Interruption::hold());
  const auto backend = TRY(make_backend(setup.options, config, interruption.fd()));
  default_to_loopback(setup.options, *backend);
  const trial::Job job{
      {backend.get(), {}, config.native.state_folder, DiskCache(config.cache_folder), interruption.fd()},
      &catalog,
      std::move(setup)};
  return is_one_trial(flags) ? run_one(flags, job, progress) : run_many(flags, job, progress);
}

}  // namespace

int trial_command(Arguments arguments) {
  const Flags flags = parse_flags(arguments, with_policy_flags(trial_flags));
  if (flags["help"]) return print_and_succeed(str(trial_help, describe_flags(trial_flags)));
  Progress progress;
  auto code = run_from_flags(flags, progress);
  if (!code) {
    const std::string out = is_one_trial(flags) ? flags["out"].value_or("") : "";
    code = conclude_trial(flags, progress, trial::refused_trial(std::move(code.error()), out));
  }
  Interruption::pass_on();
  return *code;
}

}  // namespace stockade::cli
