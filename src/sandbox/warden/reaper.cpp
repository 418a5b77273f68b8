#include "sandbox/warden/reaper.h"

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/units.h"

namespace stockade {
namespace {

sigset_t only_sigchld() {
  sigset_t signals{};
  sigaddset(&signals, SIGCHLD);
  return signals;
}

}  // namespace

Result<Reaper> Reaper::open() {
  // kill(-1) anywhere else would end processes that are not ours.
  if (getpid() != 1) return fail(ErrorKind::isolation_unavailable, "the warden is not PID 1 of its box");
  // The kernel drops what is sent to PID 1 from inside, unless it is handled or blocked. Only SIGCHLD is.
  const sigset_t signals = only_sigchld();
  TRY(sys(sigprocmask(SIG_SETMASK, &signals, nullptr), "block SIGCHLD"));
  return Reaper(TRY(own(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch for SIGCHLD")));
}

// Leaves errno at ECHILD if no child remains.
std::optional<int> Reaper::collect_ended(pid_t program) {
  std::optional<int> found;
  int status = 0;
  rusage usage{};
  errno = 0;
  for (pid_t ended = 0; (ended = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
    if (ended == program) found = status;
    usage_.largest_process = std::max(usage_.largest_process, static_cast<Bytes>(usage.ru_maxrss) * 1_KiB);
    usage_.voluntary_switches += static_cast<uint64_t>(usage.ru_nvcsw);
    usage_.forced_switches += static_cast<uint64_t>(usage.ru_nivcsw);
  }
  return found;
}

std::optional<int> Reaper::collect(pid_t program) {
  signalfd_siginfo signal{};
  if (read(fd(), &signal, sizeof signal) < 0) return std::nullopt;
  return collect_ended(program);
}

std::optional<int> Reaper::kill_all(pid_t program) {
  std::optional<int> status = collect_ended(program);
  // Usually nobody is left, and kill(-1) walks every process of the host. It is atomic against fork, but
  // misses a first process that has yet to give up its privileges.
  while (errno != ECHILD) {
    kill(-1, SIGKILL);
    const sigset_t signals = only_sigchld();
    const timespec moment{.tv_nsec = Duration(5ms).count()};
    sigtimedwait(&signals, nullptr, &moment);
    if (const auto ended = collect_ended(program)) status = ended;
  }
  return status;
}

}  // namespace stockade
