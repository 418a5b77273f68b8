// The duties of PID 1: collecting every process of the box, and ending them all.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/fd.h"

namespace stockade {

class Reaper {
 public:
  // Must come before the first child.
  static Result<Reaper> open();

  // Polls as readable when there may be something to collect.
  int fd() const { return signals_.get(); }

  // Collects what has ended, and gives the wait status of `program` if that is among it.
  std::optional<int> collect(pid_t program) const;

  // Returns when no other process is left in the box.
  static std::optional<int> kill_all(pid_t program);

 private:
  explicit Reaper(Fd signals) : signals_(std::move(signals)) {}

  Fd signals_;
};

}  // namespace stockade
