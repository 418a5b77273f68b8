#include "warden/reaper.h"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace stockade {
namespace {

// Leaves errno at ECHILD if no child remains.
std::optional<int> wait_for_all(pid_t program, int flags) {
  std::optional<int> found;
  int status = 0;
  errno = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, flags | __WALL)) > 0;) {
    if (ended == program) found = status;
  }
  return found;
}

}  // namespace

Result<Reaper> Reaper::open() {
  // kill(-1) anywhere else would end processes that are not ours.
  if (getpid() != 1) return fail(ErrorKind::isolation_unavailable, "the warden is not PID 1 of its box");
  // The kernel drops what is sent to PID 1 from inside, unless it is handled or blocked. Only SIGCHLD is.
  sigset_t signals{};
  sigaddset(&signals, SIGCHLD);
  TRY(sys(sigprocmask(SIG_SETMASK, &signals, nullptr), "block SIGCHLD"));
  return Reaper(TRY(own(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch for SIGCHLD")));
}

std::optional<int> Reaper::collect(pid_t program) const {
  signalfd_siginfo signal{};
  if (read(fd(), &signal, sizeof signal) < 0) return std::nullopt;
  return wait_for_all(program, WNOHANG);
}

std::optional<int> Reaper::kill_all(pid_t program) {
  const auto early = wait_for_all(program, WNOHANG);
  if (errno == ECHILD) return early;  // the usual case, and kill(-1) walks every process of the host
  kill(-1, SIGKILL);                  // atomic against fork
  const auto late = wait_for_all(program, 0);
  return early ? early : late;
}

}  // namespace stockade
