// Runs a task's tests, and notes what is done to the reward files meanwhile. The code under test has the
// tests' rights, so it can write those too.
#include "sandbox/helpers/helpers.h"

#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/file.h"
#include "base/path.h"
#include "base/poll.h"
#include "base/process.h"
#include "protocol/encode.h"

namespace stockade::sandbox {
namespace {

constexpr int trace_fd = 3;

void count_events(int events, RewardTrace& trace) {
  std::array<char, 64_KiB> buffer;
  for (ssize_t size = 0; (size = read(events, buffer.data(), buffer.size())) > 0;) {
    for (std::string_view rest(buffer.data(), static_cast<size_t>(size)); !rest.empty();) {
      std::array<uint32_t, 4> head{};  // the watch, the mask, a cookie and the name's size
      std::memcpy(head.data(), rest.data(), sizeof head);
      const std::string_view padded = rest.substr(sizeof head, head[3]);
      rest.remove_prefix(sizeof head + padded.size());
      if (!padded.empty() && !contains(reward_files, padded.substr(0, padded.find('\0')))) continue;
      if ((head[1] & (IN_CLOSE_WRITE | IN_MOVED_TO | IN_ATTRIB | IN_Q_OVERFLOW)) != 0) ++trace.writes;
      if ((head[1] & (IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF)) != 0) ++trace.removals;
    }
  }
}

// Returns only on failure.
int start_tests(const Words& command) {
  Words environment = own_environment();
  const std::string earlier = own_variable("PYTHONPATH");
  set_variables(environment,
                {str("PYTHONPATH={}{}{}", python_guard_folder, earlier.empty() ? "" : ":", earlier)});
  setpgid(0, 0);  // for a script that ends with `kill 0`
  best_effort(reset_signals());
  execvpe(command.front().c_str(), c_strings(command).data(), c_strings(environment).data());
  return errno;
}

// As a subreaper, it gets every process that has lost its parent.
Result<int> await_tests(pid_t tests, int events, int signals, RewardTrace& trace) {
  while (true) {
    Poll poll;
    poll.watch(events);
    poll.watch(signals);
    TRY(poll.wait());
    count_events(events, trace);
    signalfd_siginfo signal{};
    std::ignore = read(signals, &signal, sizeof signal);
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0; trace.left_processes = true) {
      if (ended == tests) return status;
    }
  }
}

}  // namespace

Result<int> watch_rewards(const Words& command) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const Fd signals = TRY(own(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals"));
  const Fd events = TRY(own(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "watch the rewards"));
  // The kernel merges two events in a row that are the same, so the opens keep the closes apart.
  const auto watch =
      sys(inotify_add_watch(events.get(), std::string(rewards_folder).c_str(),
                            IN_ALL_EVENTS & ~uint32_t{IN_ACCESS | IN_MODIFY | IN_CLOSE_NOWRITE}),
          "watch the rewards");
  if (!watch && !watch.error().is_host_failure())
    TRY(write_all(trace_fd, watcher_ready));  // the work's doing
  TRY(watch);
  fcntl(trace_fd, F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  RewardTrace trace;
  Pipe failure = TRY(make_pipe());
  const pid_t tests = TRY(sys(fork(), "start the tests"));
  if (tests == 0) {
    if (write_all(trace_fd, watcher_ready))
      best_effort(write_all(failure.write.get(), encoded(start_tests(command))));
    _exit(127);
  }
  failure.write.close();
  std::ignore = read(failure.read.get(), &trace.start_error, sizeof trace.start_error);
  const int status = TRY(await_tests(tests, events.get(), signals.get(), trace));
  if (waitpid(-1, nullptr, WNOHANG) >= 0) {
    trace.left_processes = true;
    TRY(kill_others());
  }
  count_events(events.get(), trace);
  for (const std::string_view name : reward_files) {
    const auto file = lstat_at(path_from(rewards_folder, name));
    trace.is_locked = trace.is_locked || (file && (file->st_mode & S_IWUSR) == 0);
  }
  TRY(write_all(trace_fd, encoded(trace)));
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  TRY(reset_signals());
  std::ignore = raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

}  // namespace stockade::sandbox
