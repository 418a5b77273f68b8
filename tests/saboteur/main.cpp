// Makes one system call fail, in one of the tasks that set a box up.
//
//   stockade-saboteur TASK CALL ERRNO COMMAND [ARG...]
//
// Tasks and their calls count from 1, in the order in which they begin; COMMAND itself is task 0. A task's
// set-up ends when it signals an event, which is how the program is let go, or with the program's exec.
//
// If TASK is "any", the calls of all Stockade's own programs count together, to their very end, but each
// place in the code counts once. That suits work that takes several commands, or many boxes. Two kinds of
// call are spared, since their failure is the program's own: those that a Landlock warden makes in its place,
// and those of the watcher of a task's tests once these have started.
//
// The number of the call that was made to fail is printed on standard error.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <set>

#include "base/file.h"
#include "sandbox/landlock/registers.h"

namespace stockade {
namespace {

using sandbox::landlock::set_argument;
using sandbox::landlock::skip_call;
using Call = __ptrace_syscall_info;

// The kernel never refuses these, as they are used.
constexpr auto infallible = std::to_array<uint64_t>({
#ifdef SYS_arch_prctl
    SYS_arch_prctl,
#endif
    SYS_close,      SYS_exit,         SYS_exit_group,     SYS_futex,           SYS_getegid,
    SYS_geteuid,    SYS_getpid,       SYS_getppid,        SYS_getrandom,       SYS_munmap,
    SYS_rseq,       SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_set_tid_address, SYS_umask,
    SYS_wait4,      SYS_waitid,       SYS_kill,           SYS_tgkill,          SYS_pidfd_send_signal,
    SYS_gettid,     SYS_getuid,       SYS_clock_gettime,  SYS_rt_sigreturn,    SYS_restart_syscall,
    SYS_shutdown,   SYS_ptrace});

struct Task {
  uint64_t number = 0;
  uint64_t calls = 0;
  bool is_watched = false;
  bool acts_for_program = false;
  std::optional<Call> failing;  // as it was made
};

bool runs_stockade(pid_t pid) {
  const std::string program = read_link(str("/proc/{}/exe", pid)).value_or("");
  return program.ends_with("/stockade") || program.ends_with("/stockade-warden");
}

bool is_tests_watcher(pid_t pid) {
  return mentions(read_setting(str("/proc/{}/cmdline", pid)), std::string_view("\0watch\0", 7));
}

bool is_event(pid_t pid, uint64_t fd) {
  return read_link(str("/proc/{}/fd/{}", pid, fd)).value_or("") == "anon_inode:[eventfd]";
}

Call call_of(pid_t pid) {
  Call call{};
  ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call);
  return call;
}

// A task has only one tracer, so the saboteur must hear when a Landlock warden is about to become one.
void stop_at_seize() {
  auto code = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PTRACE_SEIZE, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{.len = code.size(), .filter = code.data()};
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

void let_go_of(pid_t pid) {
  if (ptrace(PTRACE_INTERRUPT, pid, 0, 0) == 0 && waitpid(pid, nullptr, __WALL) == pid)
    ptrace(PTRACE_DETACH, pid, 0, 0);
}

class Saboteur {
 public:
  Saboteur(std::optional<uint64_t> task, uint64_t call, uint64_t error)
      : task_(task), call_(call), error_(error) {}

  // Until every task has ended.
  void follow() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, __WALL)) > 0;) {
      if (!WIFSTOPPED(status)) continue;
      const int stop = WSTOPSIG(status);
      const bool needs_calls = at_stop(pid, stop, status >> 16);
      ptrace(needs_calls ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0, (stop & 0x7F) == SIGTRAP ? 0 : stop);
    }
  }

 private:
  // Returns whether the task must stop at its next system call.
  bool at_stop(pid_t pid, int stop, int event) {
    const auto [found, is_new] = tasks_.try_emplace(pid, Task{tasks_.size()});
    Task& task = found->second;
    if (task_ ? is_new : is_new || event == PTRACE_EVENT_EXEC)
      task.is_watched = task_ ? task.number == task_ : runs_stockade(pid);
    if (stop == (SIGTRAP | 0x80)) at_call(pid, task);
    if (event == PTRACE_EVENT_FORK && is_tests_watcher(pid)) task.is_watched = false;
    if (event == PTRACE_EVENT_SECCOMP) let_go_of(static_cast<pid_t>(call_of(pid).seccomp.args[1]));
    if (event == PTRACE_EVENT_EXEC && task_ && task.number > 1) is_over_ = true;
    return task.failing || (task.is_watched && !is_over_);
  }

  // With addresses that are not random, the depth of the stack tells one caller from another.
  bool is_due(Task& task, const Call& call) {
    if (task_) return ++task.calls == call_;
    if (call.entry.nr == SYS_ppoll) task.acts_for_program = false;
    if (call.entry.nr == SYS_ioctl && call.entry.args[1] == SECCOMP_IOCTL_NOTIF_RECV)
      task.acts_for_program = true;
    return !task.acts_for_program && places_.emplace(call.entry.nr, call.stack_pointer).second &&
           places_.size() == call_;
  }

  void at_call(pid_t pid, Task& task) {
    const Call call = call_of(pid);
    if (const auto made = std::exchange(task.failing, std::nullopt)) {
      // A filter may have given a result of its own for the call that was skipped.
      set_argument(pid, 0, made->entry.args[0]);
      skip_call(pid, made->entry.nr == SYS_brk ? call.exit.rval : -static_cast<long>(error_));
      return;
    }
    const uint64_t number = call.entry.nr;
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY || is_over_ || contains(infallible, number)) return;
    if (number == SYS_write && is_event(pid, call.entry.args[0])) {
      task.is_watched = !task_;
    } else if (is_due(task, call)) {
      best_effort(write_all(STDERR_FILENO, str("sabotaged call {} in task {}\n", number, task.number)));
      task.failing = call;
      is_over_ = true;
      // brk refuses by returning the break as it is, which is also its answer to 0.
      number == SYS_brk ? set_argument(pid, 0, 0) : skip_call(pid, 0);
    }
  }

  std::optional<uint64_t> task_;
  uint64_t call_;
  uint64_t error_;
  std::map<pid_t, Task> tasks_;
  std::set<std::pair<uint64_t, uint64_t>> places_;
  bool is_over_ = false;
};

}  // namespace
}  // namespace stockade

int main(int argc, char** argv) {
  if (argc < 5) return EXIT_FAILURE;
  const auto task = stockade::to_number(argv[1]);
  const pid_t child = fork();
  if (child == 0) {
    if (!task) stockade::stop_at_seize();
    if (!task) personality(ADDR_NO_RANDOMIZE);
    if (raise(SIGSTOP) == 0) execvp(argv[4], argv + 4);
    _exit(EXIT_FAILURE);
  }
  constexpr long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                           PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESECCOMP |
                           PTRACE_O_EXITKILL;
  if (waitpid(child, nullptr, WUNTRACED) != child || ptrace(PTRACE_SEIZE, child, 0, options) != 0)
    return EXIT_FAILURE;
  kill(child, SIGCONT);
  const auto number = [&](int index) { return stockade::to_number(argv[index]).value_or(0); };
  stockade::Saboteur(task, number(2), number(3)).follow();
}
