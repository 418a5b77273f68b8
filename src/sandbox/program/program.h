// The program's first process, from its birth to its exec.
#pragma once

#include <memory>

#include <functional>

#include "sandbox/program/confine.h"
#include "sandbox/program/interpreter.h"

namespace stockade::sandbox {

struct ProgramSetup {
  UserIds user;
  int cgroup = -1;                          // the folder of a cgroup v2 to be born in
  std::function<Result<void>()> enter_box;  // whatever else the new process must join
  bool has_cpu_quota = false;
  bool counts_processes = false;  // by RLIMIT_NPROC
  Interpreter* interpreter = nullptr;
};

class Program {
 public:
  // Makes a process that confines itself and then waits. A caller that has privileges must give them up
  // before it releases the program.
  static Result<Program> prepare(const Start& start, const ProgramSetup& setup,
                                 const std::vector<ProgramFd>& fds);

  void release() const { signal_event(go_.get()); }

  pid_t pid() const { return pid_; }

  // Once the process has ended: why it never became the program, if it did not.
  std::optional<Error> failure() const;

 private:
  // A page that the process shares with the warden until its exec. Writing to it takes no system call, so
  // no seccomp profile can silence a failure.
  struct FailurePage;
  struct Unmap {
    void operator()(FailurePage* page) const;
  };

  Program() = default;

  pid_t pid_ = -1;
  Fd go_;
  std::unique_ptr<FailurePage, Unmap> failure_page_;
};

}  // namespace stockade::sandbox
