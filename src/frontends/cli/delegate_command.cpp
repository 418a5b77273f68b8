#include <unistd.h>

#include "backends/native/cgroup_parents.h"
#include "base/process.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/terminal.h"

namespace stockade::cli {
namespace {

constexpr std::array delegate_flags{help_flag};

constexpr std::string_view delegate_help = R"(Usage: stockade delegate -- COMMAND [ARG...]

Readies the cgroup that it starts in for boxes, or gets one from systemd, and becomes COMMAND, unconfined.
Every Stockade that COMMAND starts then makes its boxes there at once. It is for a service with Delegate=yes.

{})";

Result<void> delegate(const Flags& flags) {
  if (flags.error) return Failure(*flags.error);
  if (flags.operands.empty()) return invalid("there is no command to become").advise("Put one after `--`.");
  const native::CgroupParents cgroups("");  // the exec skips its destructor, so its changes remain
  TRY(cgroups.hierarchies({Limit::cpus}));
  TRY(reset_signals());
  execvp(flags.operands.front().c_str(), c_strings(flags.operands).data());
  return Failure(system_error(errno, str("run {}", flags.operands.front()), ErrorKind::invalid_request));
}

}  // namespace

int delegate_command(Arguments arguments) {
  const Flags flags = parse_flags(arguments, delegate_flags, Operands::command);
  if (flags["help"]) return print_and_succeed(str(delegate_help, describe_flags(delegate_flags)));
  return refuse(delegate(flags).error());
}

}  // namespace stockade::cli
