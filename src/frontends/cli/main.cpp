#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/path.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/terminal.h"
#include "frontends/isolate/isolate.h"
#include "jobs/doctor/probes.h"
#include "jobs/image/layer_tool.h"
#include "version.h"

namespace stockade::cli {
namespace {

constexpr std::string_view usage =
    R"(Stockade runs programs that nobody trusts, and tells the truth about what happened to them.

Usage:
  stockade run [FLAG...] -- COMMAND [ARG...]   run a program in a box
  stockade judge [FLAG...] PROBLEM SUBMISSION  judge a source against a folder of cases or a package
  stockade judge [FLAG...] --request FILE      judge a source and cases that are given as JSON
  stockade verify [FLAG...] PATH...            check the submissions that a package or a contest has
  stockade score [FLAG...] SAMPLES             score model-written code in bulk
  stockade serve [FLAG...]                     run and judge over HTTP, also in place of Judge0
  stockade trial [FLAG...] TASK -- AGENT...    run an agent on a task or a suite, and grade its work
  stockade image VERB [ARG...]                 pull, load, build, list, remove and prune images
  stockade box VERB [ARG...]                   start a box that lasts, and send it commands
  stockade mcp [FLAG...]                       offer such a box to an MCP client
  stockade languages [--json]                  show which languages are installed
  stockade doctor [--json]                     prove each limit on this host
  stockade isolate [OPTION...]                 stand in for isolate
  stockade delegate -- COMMAND [ARG...]        ready a service's cgroup for boxes, and become COMMAND
  stockade --version                           show the version

`stockade COMMAND --help` describes one command. `stockade run --help` lists the limits.
)";

void prepare_process() {
  // A closed standard stream would give its number to the next file that is opened.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) _exit(exit_infrastructure);
  }
  // With these ignored, the system call fails instead. SIGTTIN would stop a background job for reading its
  // terminal on behalf of a program that may never want the input.
  for (const int number : {SIGPIPE, SIGXFSZ, SIGTTIN}) std::ignore = std::signal(number, SIG_IGN);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  std::set_new_handler([] {
    best_effort(
        write_all(STDERR_FILENO, "stockade: it ran out of memory. Give it more, or smaller inputs.\n"));
    _exit(exit_infrastructure);
  });
}

int isolate_command(Arguments arguments) { return isolate::stand_in(arguments, STOCKADE_VERSION); }

int show_version(Arguments /*arguments*/) { return print_and_succeed("stockade " STOCKADE_VERSION "\n"); }

int dispatch(Arguments whole);

// `stockade help box exec` is `stockade box exec --help`.
int show_help(Arguments arguments) {
  if (arguments.size() == 1 || arguments[1][0] == '-') return print_and_succeed(usage);
  std::string flag = "--help";
  std::vector<char*> words(arguments.begin(), arguments.end());
  words.insert(words.end(), {flag.data(), nullptr});
  return dispatch(std::span(words).first(words.size() - 1));
}

struct Command {
  std::string_view name;
  int (*run)(Arguments);
};

constexpr auto commands = std::to_array<Command>({
    {"run", run_command},
    {"judge", judge_command},
    {"verify", verify_command},
    {"score", score_command},
    {"serve", serve_command},
    {"trial", trial_command},
    {"image", image_command},
    {"box", box_command},
    {"mcp", [](Arguments arguments) { return mcp_command(arguments, STOCKADE_VERSION); }},
    {"languages", languages_command},
    {"doctor", doctor_command},
    {"isolate", isolate_command},
    {"delegate", delegate_command},
    {"--version", show_version},
    {"--help", show_help},
    {"-h", show_help},
    {"help", show_help},
});

int dispatch(Arguments whole) {
  const std::string program = whole.empty() ? "" : base_name(whole.front());
  const Arguments arguments = whole.subspan(whole.empty() ? 0 : 1);
  const std::string_view word = arguments.empty() ? "" : arguments.front();
  if (word == doctor::probe_command) return doctor::run_probe(arguments.back());
  if (word == image::tool_command) return image::run_layer_tool({arguments.begin() + 1, arguments.end()});
  prepare_process();
  if (program == "isolate") return isolate_command(whole);
  if (program == "isolate-check-environment") return check_environment_command(whole);
  if (word.empty())
    return refuse({ErrorKind::invalid_request, "there is no command", "See `stockade --help`."});
  std::vector<std::string_view> known;
  for (const Command& command : commands) {
    if (command.name == word) return command.run(arguments);
    known.push_back(command.name);
  }
  return refuse(unknown("command", word, known).value());
}

}  // namespace
}  // namespace stockade::cli

int main(int argc, char** argv) { return stockade::cli::dispatch({argv, argv + argc}); }
