#include "frontends/cli/foreground.h"

#include <unistd.h>

#include "base/file.h"
#include "frontends/cli/flags.h"
#include "frontends/cli/terminal.h"

namespace stockade::cli {

Result<Channels> own_streams() {
  Channels channels;
  channels.inputs[STDIN_FILENO] = fd_source(TRY(duplicate(STDIN_FILENO)));
  channels.outputs[STDOUT_FILENO] = fd_sink(TRY(duplicate(STDOUT_FILENO)));
  const auto input = lstat_at("", STDIN_FILENO);
  const auto output = lstat_at("", STDOUT_FILENO);
  const auto error = lstat_at("", STDERR_FILENO);
  if (input && S_ISDIR(input->st_mode)) return invalid("standard input is a folder");
  channels.error_to_output =
      output && error && output->st_dev == error->st_dev && output->st_ino == error->st_ino;
  if (!channels.error_to_output) channels.outputs[STDERR_FILENO] = fd_sink(TRY(duplicate(STDERR_FILENO)));
  return channels;
}

void explain(const Outcome& outcome, const Limits& limits, std::string_view wall_time_key) {
  if (outcome.error) print_error(outcome.error->describe());
  if (const auto limit = outcome.deciding_limit()) {
    print_error(str("{}: the program reached {} {}", name(outcome.status),
                    flag_name(limit == Limit::wall_time ? wall_time_key : name(*limit)),
                    format_limit(limits, *limit)));
  }
  if (!outcome.not_copied.empty()) {
    print_error(str("not copied out (missing, too large, not a plain file, or something is in its way): {}",
                    join(outcome.not_copied, ", ")));
  }
}

int exit_code(const Outcome& outcome) {
  if (outcome.deciding_limit()) return 124;
  if (outcome.error && outcome.error->kind == ErrorKind::command_not_executable) return 126;
  if (outcome.error && outcome.error->kind == ErrorKind::command_not_found) return 127;
  if (outcome.blame() == Blame::request || outcome.blame() == Blame::infrastructure) return 125;
  return outcome.signal ? 128 + *outcome.signal : outcome.exit_code.value_or(0);
}

}  // namespace stockade::cli
