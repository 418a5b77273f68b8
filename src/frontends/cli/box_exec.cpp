#include "frontends/cli/box_exec.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "base/interruption.h"
#include "formats/outcome_json.h"
#include "frontends/cli/box_holder.h"
#include "frontends/cli/foreground.h"
#include "frontends/cli/result_file.h"
#include "runner/attached_command.h"

namespace stockade::cli {
namespace {

WindowSize own_window() {
  winsize window{};
  for (const int fd : {STDOUT_FILENO, STDIN_FILENO}) {
    if (ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_row > 0) return {window.ws_row, window.ws_col};
  }
  return {};
}

// While it lives, every key goes to the box, whose own terminal does the echoing and the signals.
class RawTerminal : Immovable {
 public:
  RawTerminal() : is_terminal_(tcgetattr(STDIN_FILENO, &usual_) == 0) {
    termios raw = usual_;
    cfmakeraw(&raw);
    if (is_terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  }
  ~RawTerminal() {
    if (is_terminal_) tcsetattr(STDIN_FILENO, TCSADRAIN, &usual_);
  }

 private:
  termios usual_{};
  bool is_terminal_;
};

Result<Outcome> run_in_terminal(Attachment& attachment, Channels channels, int cancel_fd) {
  const Interruption resizing = TRY(Interruption::hold_only(SIGWINCH));
  channels.outputs.erase(STDERR_FILENO);
  channels.error_to_output = true;
  channels.terminal = own_window();
  const RawTerminal raw;
  Exec exec = start_attached(attachment, std::move(channels));
  while (!exec.finished()) {
    Poll poll;
    poll.watch(resizing.fd());
    Exec::advance(std::array{&exec}, poll, cancel_fd);
    if (resizing.take() != 0) exec.resize(own_window());
  }
  return exec.await();
}

Result<AttachedCommand> command_from(const Flags& flags) {
  Options own;
  if (flags["tty"]) own.box.environment.variables = {"TERM=xterm"};
  if (flags["tty"]) TRY(set_option(own, "env", "TERM"));
  for (const auto& [key, value] : flags.given) {
    if (key == "env") TRY(with_context("--env", set_option(own, key, value)));
  }
  AttachedCommand command{.words = {flags.operands.begin() + 1, flags.operands.end()},
                          .user = flags["user"].value_or(""),
                          .workdir = flags["workdir"].value_or(""),
                          .variables = own.box.environment.variables};
  if (const auto timeout = flags["timeout"])
    command.timeout = TRY(with_context("--timeout", parse_time(*timeout)));
  return command;
}

Result<Outcome> attempt_exec(const Flags& flags, Limits& limits) {
  const Config config = TRY(load_config(flags["config"]));
  AttachedCommand command = TRY(command_from(flags));
  Channels channels = TRY(own_streams());
  Attachment attachment =
      TRY(TRY(BoxDirectory::open(config.native.state_folder)).attach(flags.operands.front()));
  TRY(set_command(attachment, std::move(command)));
  limits = attachment.command.start.limits;
  const Interruption interruption = TRY(Interruption::hold());
  if (flags["tty"]) return run_in_terminal(attachment, std::move(channels), interruption.fd());
  return start_attached(attachment, std::move(channels)).await(interruption.fd());
}

}  // namespace

int exec_in_box(const Flags& flags) {
  auto result_file = ResultFile::prepare(flags["result"]);
  if (result_file) best_effort(result_file->remove_old({}));
  Limits limits;
  auto attempted = result_file ? attempt_exec(flags, limits) : Failure(result_file.error());
  Outcome outcome = attempted.value_or(Outcome());
  if (!attempted) outcome.fail_with(std::move(attempted.error()));
  if (auto written = result_file ? result_file->write(to_json(outcome)) : Result<void>(); !written)
    outcome.fail_with(std::move(written.error()));
  explain(outcome, limits, flags["timeout"] ? "timeout" : name(Limit::wall_time));
  Interruption::pass_on();
  return exit_code(outcome);
}

}  // namespace stockade::cli
