#include "backends/select.h"
#include "formats/encoding.h"
#include "formats/outcome_json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/terminal.h"
#include "frontends/isolate/settings.h"
#include "jobs/doctor/doctor.h"

namespace stockade::cli {
namespace {

constexpr std::array doctor_flags{OptionSpec{"backend", "NAME", "the backend to examine (native)"},
                                  OptionSpec{"image", "NAME", "the image to try (any that the backend has)"},
                                  OptionSpec{"runtime", "NAME", "a Docker runtime, or a RuntimeClass"},
                                  OptionSpec{"warden_image", "NAME", "on Kubernetes, the warden's image"},
                                  OptionSpec{"waive", "LIMIT", "accept that this limit cannot be enforced"},
                                  json_flag,
                                  config_flag,
                                  verbose_flag,
                                  help_flag};

constexpr std::string_view doctor_help = R"(Usage: stockade doctor [FLAG...]

Trips each limit in a real box, and looks for what makes times unsteady. It changes nothing.

{})";

struct DoctorReport {
  std::string backend = Options().backend;
  bool is_local = false;
  std::vector<doctor::Finding> findings;
  std::optional<Error> error;  // why there are none

  auto count(doctor::Health health) const {
    return std::ranges::count(findings, health, &doctor::Finding::health);
  }
  bool healthy() const { return !error && count(doctor::Health::failed) == 0; }
};

Result<void> examine(const Flags& flags, DoctorReport& report, bool for_isolate = false) {
  if (flags.error) return Failure(*flags.error);
  if (!flags.operands.empty())
    return invalid("doctor takes no argument, but got '{}'", flags.operands.front());
  Config config = TRY(load_config(flags["config"]));
  if (for_isolate) config.native.cgroup_root = TRY(isolate::load_settings()).native.cgroup_root;
  const Options options = TRY(gather_options(flags, config));
  report.backend = options.backend;
  const auto backend = TRY(make_backend(options, config));
  report.is_local = backend->capabilities().is_local;
  report.findings = doctor::prove_limits(*backend, options.box);
  if (report.is_local) {
    report.findings.push_back(doctor::check_state_folder(config.native.state_folder));
    std::ranges::move(doctor::check_steadiness("/"), std::back_inserter(report.findings));
  }
  return {};
}

std::string as_json(const DoctorReport& report) {
  json::array checks;
  for (const doctor::Finding& finding : report.findings) {
    checks.push_back(json::object{{"name", finding.name},
                                  {"status", name(finding.health)},
                                  {"message", json_text(finding.message)},
                                  {"remedy", json_text(finding.remedy)}});
  }
  return to_line(json::object{{"ok", report.healthy()},
                              {"backend", report.backend},
                              {"error", to_json(report.error)},
                              {"checks", std::move(checks)}});
}

std::string as_table(const DoctorReport& report) {
  std::string table;
  for (const doctor::Finding& finding : report.findings) {
    table += str("{:<9}{:<14}{}\n", name(finding.health), finding.name, printable(finding.message));
    if (!finding.remedy.empty()) table += str("{:<23}{}\n", "", printable(finding.remedy));
  }
  return table + str("\nThis {} {} run boxes as configured. Failed: {}. Warnings: {}.\n",
                     report.is_local ? "host" : "backend", report.healthy() ? "can" : "cannot",
                     report.count(doctor::Health::failed), report.count(doctor::Health::warning));
}

}  // namespace

int doctor_command(Arguments arguments) {
  const Flags flags = parse_flags(arguments, doctor_flags);
  if (flags["help"]) return print_and_succeed(str(doctor_help, describe_flags(doctor_flags)));
  DoctorReport report;
  if (auto examined = examine(flags, report); !examined) report.error = std::move(examined.error());
  if (flags["json"]) print(as_json(report));
  if (report.error) return refuse(*report.error);
  if (!flags["json"]) print(as_table(report));
  return report.healthy() ? 0 : exit_infrastructure;
}

int check_environment_command(Arguments arguments) {
  for (const std::string_view word : arguments.subspan(1)) {
    if (word == "--help" || word == "-h")
      return print_and_succeed(
          "Usage: isolate-check-environment [--quiet]\n\nRuns `stockade doctor` with isolate's cgroup.\n");
    if (word == "-q" || word == "--quiet") continue;
    return refuse({ErrorKind::invalid_request,
                   str("isolate-check-environment takes only --quiet, but got '{}'", word),
                   "It changes no setting, and says how to change each. See `stockade doctor --help`."});
  }
  const bool quiet = arguments.size() > 1;
  DoctorReport report;
  if (const auto examined = examine({}, report, true); !examined) return refuse(examined.error());
  if (!quiet || !report.healthy()) print(as_table(report));
  return report.healthy() ? 0 : 1;
}

}  // namespace stockade::cli
