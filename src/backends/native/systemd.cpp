// Asking systemd for a cgroup.
#include "backends/native/delegation.h"

#include <unistd.h>

#include <thread>

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

namespace stockade::native {
namespace {

constexpr std::string_view scope_prefix = "stockade-";
constexpr std::string_view scope_suffix = ".scope";
constexpr Duration longest_wait = 25s;  // as for any D-Bus call

// busctl comes with systemd, and spares a static program a D-Bus library.
Result<void> start_scope(const std::string& unit) {
  Pipe errors = TRY(make_pipe());
  const std::string call =
      str("/usr/bin/busctl {} call org.freedesktop.systemd1 /org/freedesktop/systemd1 "
          "org.freedesktop.systemd1.Manager StartTransientUnit ssa(sv)a(sa(sv)) {} fail "
          "4 PIDs au 1 {} Delegate b true TasksMax t {} CollectMode s inactive-or-failed 0",
          geteuid() == 0 ? "--system" : "--user", unit, getpid(), UINT64_MAX);
  const auto words = split(call, ' ');
  const Process::Command command{.arguments = Words(words.begin(), words.end()),
                                 .environment = {str("XDG_RUNTIME_DIR=/run/user/{}", geteuid())},
                                 .error = errors.write.get()};
  Process busctl = TRY(Process::spawn(command));
  errors.write.close();
  const std::string complaint = TRY(read_all(errors.read.get()));
  if (busctl.wait() != 0) return fail(ErrorKind::limit_unenforceable, "{}", trim(complaint));
  return {};
}

}  // namespace

bool systemd_is_running() { return is_folder("/run/systemd/system"); }

bool is_own_scope(std::string_view folder) {
  const std::string name = base_name(folder);
  return name.starts_with(scope_prefix) && name.ends_with(scope_suffix);
}

Result<std::string> enter_own_scope() {
  const std::string unit = str("{}{}{}", scope_prefix, random_name(), scope_suffix);
  TRY(start_scope(unit));
  // The call returns when the job is queued, which is before the move.
  for (const auto deadline = Clock::now() + longest_wait; Clock::now() < deadline;
       std::this_thread::sleep_for(500us)) {
    for (const CgroupMount& each : parse_cgroups(read_setting("/proc/self/cgroup"))) {
      if (each.unified && each.own_group.ends_with(unit)) return each.own_group;
    }
  }
  return fail(ErrorKind::limit_unenforceable, "{} did not start", unit);
}

}  // namespace stockade::native
