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
#include "jobs/trial/trial.h"

namespace stockade::cli {
namespace {

constexpr auto trial_flags = with_common_flags(
    OptionSpec{"out", "DIR", "where the report, the work and the logs go"},
    OptionSpec{"oracle", "", "run the task's reference solution as the agent"},
    OptionSpec{"home", "DIR", "copy this into the agent's home folder"},
    OptionSpec{"preflight", "CMD",
               "a shell command that must succeed first, with the agent's keys and hosts"},
    OptionSpec{"bundle", "SRC:DEST", "give the agent a folder of skills, read-only", true},
    OptionSpec{"task_env", "NAME[=VALUE]", "a value for ${NAME} in task.toml, which the agent does not get",
               true},
    OptionSpec{"tool_home", "DIR", "copy this into the home folder of a passthrough tool"},
    OptionSpec{"require_label", "NAME[=VALUE]", "refuse an image without this label", true}, json_flag);

constexpr std::string_view trial_help =
    R"(Usage: stockade trial [FLAG...] TASK_DIR --out DIR -- AGENT [ARG...]
       stockade trial [FLAG...] TASK_DIR --out DIR --oracle

Runs AGENT in /app with the task's instruction, on standard input and in place of {{instruction}}, and then
grades its work in another box.

{}
It also takes the limits and the other flags of `stockade run`, such as --allow-host, --env, --ro and
--image. They override the task's own.
Exits 0 for a score of 1, 1 for a lower score, 2 for a bad request or task, 3 for a fault of the host.
)";

Result<trial::Bundle> parse_bundle(const std::string& value) {
  const size_t colon = value.rfind(':');
  if (colon == std::string::npos) return invalid("'{}' is not SRC:DEST", value);
  return trial::Bundle{TRY(as_invalid(real_path(value.substr(0, colon)))),
                       normal_path(value.substr(colon + 1))};
}

Result<void> read_own_flags(const Flags& flags, trial::Setup& setup) {
  Options withheld;
  for (const auto& [key, value] : flags.given) {
    const auto* spec = std::ranges::find(trial_flags, key, &OptionSpec::key);
    if (spec != trial_flags.end() && !spec->value.empty() && value.empty())
      return invalid("{}: the value is empty", flag_name(key));
    if (key == "bundle") setup.bundles.push_back(TRY(with_context("--bundle", parse_bundle(value))));
    if (key == "task_env") TRY(with_context("--task-env", set_option(withheld, "env", value)));
    if (key == "require_label") setup.required_labels.push_back(value);
  }
  setup.task_variables = std::move(withheld.box.environment.variables);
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
  TRY(read_own_flags(flags, setup));
  if (flags.operands.empty()) return invalid("trial takes a task's folder").advise("See --help.");
  if (setup.out.empty()) return invalid("trial takes --out DIR").advise("See --help.");
  setup.task = flags.operands.front();
  setup.agent.assign(flags.operands.begin() + 1, flags.operands.end());
  if (setup.oracle != setup.agent.empty())
    return invalid("trial takes either --oracle, or an agent's command after `--`").advise("See --help.");
  if (!setup.oracle) setup.program = TRY(host_program(setup.agent.front(), setup.options));
  return setup;
}

Result<trial::TrialResult> run_from_flags(const Flags& flags, Progress& progress) {
  if (flags.error) return Failure(*flags.error);
  const Config config = TRY(load_config(flags["config"]));
  trial::Setup setup = TRY(read_setup(flags, config));
  const Catalog catalog = TRY(with_context(config.path, Catalog::load(config.languages)));
  setup.shown_output = TRY(shown_on(flags["json"] ? STDERR_FILENO : STDOUT_FILENO));
  setup.shown_error = TRY(shown_on(STDERR_FILENO));
  setup.on_step = [&](std::string_view doing) { doing.empty() ? progress.clear() : progress.show(doing); };

  const Interruption interruption = TRY(Interruption::hold());
  const auto backend = TRY(make_backend(setup.options, config, interruption.fd()));
  default_to_loopback(setup.options, *backend);
  return trial::run(
      {backend.get(), {}, config.native.state_folder, DiskCache(config.cache_folder), interruption.fd()},
      catalog, std::move(setup));
}

}  // namespace

int trial_command(Arguments arguments) {
  const Flags flags = parse_flags(arguments, with_policy_flags(trial_flags));
  if (flags["help"]) return print_and_succeed(str(trial_help, describe_flags(trial_flags)));
  Progress progress;
  auto ran = run_from_flags(flags, progress);
  const trial::TrialResult result =
      ran ? std::move(*ran) : trial::refused_trial(std::move(ran.error()), flags["out"].value_or(""));
  progress.clear();
  if (flags["json"]) {
    print(to_line(result.report));
  } else {
    print_summary(progress, result.report);
  }
  print_report_error(result.report);
  Interruption::pass_on();
  return exit_code_for(result.blame);
}

}  // namespace stockade::cli
