#include "sandbox/privileged/program/fork_server.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/process.h"
#include "sandbox/privileged/program/confine.h"
#include "sandbox/privileged/program/execute.h"
#include "sandbox/privileged/program/reap.h"

namespace stockade::sandbox {
namespace {

class ForkServer {
 public:
  explicit ForkServer(ForkServerSetup setup) : setup_(std::move(setup)) {}

  // Every program is process 2, so its ID says nothing about earlier ones.
  Result<void> serve() {
    while (true) {
      TRY(sys(pwrite(setup_.last_pid.get(), "1", 1, 0), "start the process IDs again"));
      TRY(collect(TRY(spawn())));
    }
  }

 private:
  // A child that will exec shares this memory until then, so no page table is copied. Meanwhile the parent
  // only waits, and touches nothing but its own stack. Waiting in vfork would count as load on the host.
  Result<pid_t> spawn() {
    const auto child = [](void* self) { return static_cast<ForkServer*>(self)->run_child(); };
    if (setup_.interpreter == nullptr)
      return sys(clone(child, std::to_address(stack_->end()), CLONE_VM | SIGCHLD, this), "start a process");
    const pid_t pid = TRY(bare_clone(0));
    if (pid == 0) _exit(run_child());
    return pid;
  }

  int run_child() {
    Link& warden = *setup_.warden;
    if (const auto ready = become_program(warden); !ready) {
      warden.send(Fault{ready.error()});
      warden.drain();
      return EXIT_FAILURE;
    }
    warden.close();  // by which the program could report a fault of the host
    setup_.interpreter->run(start_);
    return EXIT_FAILURE;
  }

  Result<void> become_program(Link& warden) {
    TRY(keep_capabilities(0));
    TRY(sys(setsid(), "start a session"));
    start_ = TRY(expect<Start>(warden, "the warden"));
    TRY(take_streams(warden, start_));
    TRY(set_aslr(start_.confinement.aslr));
    TRY(set_affinity(start_, setup_.has_cpu_quota));
    TRY(set_rlimits(start_, false));
    return executor_.execute(start_, setup_.interpreter, Filter::inherited);
  }

  // Usually nobody else is left, and kill(-1) walks every process of the host. It is atomic against fork.
  Result<void> collect(pid_t program) const {
    Exited exited;
    int status = 0;
    while (TRY(sys(reap(exited.status, exited.usage, 0), "wait for the program")) != program) {
    }
    if (reap(status, exited.usage, WNOHANG) >= 0) {
      kill(-1, SIGKILL);
      TRY(setup_.warden->send_with(Exited{exited.status, exited.usage, true}, {}));
      while (reap(status, exited.usage, 0) > 0) {
      }
    }
    return setup_.warden->send_with(exited, {});
  }

  // The C library's execvp copies a script's arguments there.
  struct alignas(std::max_align_t) Stack : std::array<char, 8_MiB> {};

  ForkServerSetup setup_;
  std::unique_ptr<Stack> stack_ =
      setup_.interpreter == nullptr ? std::make_unique_for_overwrite<Stack>() : nullptr;
  // What a child allocates is kept here, and freed by the next.
  Start start_;
  Executor executor_;
};

}  // namespace

Result<void> serve_forks(ForkServerSetup setup) { return ForkServer(std::move(setup)).serve(); }

}  // namespace stockade::sandbox
