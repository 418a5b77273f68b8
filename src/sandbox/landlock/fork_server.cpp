#include "sandbox/landlock/fork_server.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "sandbox/privileged/program/confine.h"
#include "sandbox/privileged/program/execute.h"
#include "sandbox/privileged/program/reap.h"

namespace stockade::sandbox::landlock {
namespace {

[[noreturn]] void exit_with(Link& warden, const Result<void>& result) {
  if (!result) warden.send(Fault{result.error()});
  warden.drain();
  _exit(result ? EXIT_SUCCESS : EXIT_FAILURE);
}

// Returns on failure, or if the interpreter in this process is to be the program.
Result<void> become_program(Link& warden, Start& start, const Interpreter* interpreter) {
  TRY(sys(setsid(), "start a session"));
  sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  start = TRY(expect<Start>(warden, "the warden"));
  if (start.workdir.empty())
    TRY(as_invalid(sys(fchdir(TRY(warden.take_descriptor()).get()), "enter the working directory")));
  TRY(take_streams(warden, start));
  TRY(set_aslr(start.confinement.aslr));
  TRY(set_rlimits(start, false));
  return Executor().execute(start, interpreter, Filter::inherited);
}

[[noreturn]] void run_child(Fd socket, Interpreter* interpreter) {
  Link warden(std::move(socket), Link::Peer::trusted);
  Start start;
  const auto ready = become_program(warden, start, interpreter);
  if (!ready) exit_with(warden, ready);
  warden.close();  // by which the program could report a fault of the host
  interpreter->run(start);
  _exit(EXIT_FAILURE);
}

// As a subreaper it gets every orphan, so none is left to a container's PID 1, which may never collect it.
Result<void> confine(Link& warden, const Ruleset& rules, const NativePlan& plan) {
  TRY(sys(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the box's orphans"));
  best_effort(write_setting("/proc/self/oom_score_adj", "1000"));
  TRY(reset_signals());
  sigset_t children{};
  sigaddset(&children, SIGCHLD);
  sigprocmask(SIG_SETMASK, &children, nullptr);  // or it would stop for the tracer at each
  umask(022);
  TRY(set_affinity({.confinement = plan.confinement}, true));
  TRY(rules.enforce());
  TRY(close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, warden.fd()}));
  const Fd listener = TRY(load_filter_with_listener(plan.filter));
  return warden.send_with(Ready{}, std::array{listener.get()});
}

Result<void> serve(Link& warden, Interpreter* interpreter) {
  if (interpreter != nullptr) {
    TRY(expect<Ready>(warden, "the warden"));
    TRY(interpreter->warm_up(TRY(open_folder("/proc")).get()));
    TRY(warden.send_with(Ready{}, {}));
  }
  while (true) {
    TRY(expect<Launch>(warden, "the warden"));
    Fd socket = TRY(duplicate(TRY(warden.take_descriptor()).get(), highest_descriptor + 1));
    if (TRY(bare_clone(0)) == 0) run_child(std::move(socket), interpreter);
    socket.close();
    int status = 0;
    for (Usage ignored; reap(status, ignored, 0) > 0;) {
    }
    TRY(warden.send_with(Ended{}, {}));
  }
}

}  // namespace

void serve_forks(Link warden, const Ruleset& rules, const NativePlan& plan, Interpreter* interpreter) {
  const auto confined = confine(warden, rules, plan);
  exit_with(warden, confined ? serve(warden, interpreter) : confined);
}

}  // namespace stockade::sandbox::landlock
