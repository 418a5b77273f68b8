// The program's first process, from its birth to its exec.
#pragma once

#include <memory>

#include "protocol/messages.h"
#include "sandbox/warden/setup.h"

namespace stockade {

// The program's end of a pipe, and the numbers that it has there.
struct ProgramFd {
  Fd end;
  std::vector<int> descriptors;
};

class Program {
 public:
  // Makes a process that confines itself and then waits. The caller still needs its privileges for this, and
  // the program must not start until it has given them up.
  static Result<Program> prepare(const Start& start, const WardenSetup& post, const std::vector<ProgramFd>& fds);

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

}  // namespace stockade
