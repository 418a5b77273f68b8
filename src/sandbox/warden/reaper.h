// The duties of PID 1: collecting every process of the box, and ending them all.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/fd.h"
#include "policy/evidence.h"

namespace stockade {

class Reaper {
 public:
  // Must come before the first child.
  static Result<Reaper> open();

  // Polls as readable when there may be something to collect.
  int fd() const { return signals_.get(); }

  // Collects what has ended, and gives the wait status of `program` if that is among it.
  std::optional<int> collect(pid_t program);

  // Returns when no other process is left in the box.
  std::optional<int> kill_all(pid_t program);

  // Of the processes collected so far, and of those that they had waited for.
  const Usage& usage() const { return usage_; }

 private:
  explicit Reaper(Fd signals) : signals_(std::move(signals)) {}

  std::optional<int> collect_ended(pid_t program);

  Fd signals_;
  Usage usage_;
};

}  // namespace stockade
