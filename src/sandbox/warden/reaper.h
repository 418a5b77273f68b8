// The duty of PID 1: collecting every process of the box that has ended.
#pragma once

#include <list>
#include <memory>

#include "base/fd.h"
#include "policy/evidence.h"

namespace stockade::sandbox {

class Reaper {
 public:
  struct Exit {
    pid_t pid = 0;
    std::optional<int> status;  // once it has been collected
    Usage usage;                // of all that was collected meanwhile, and of what those had waited for
  };

  static Result<Reaper> open();

  // Polls as readable when there may be something to collect.
  int fd() const { return signals_.get(); }
  void collect();
  bool has_children() const { return has_children_; }

  // For a new child. It is kept up to date for as long as the caller holds it.
  std::shared_ptr<const Exit> track(pid_t child);

 private:
  explicit Reaper(Fd signals) : signals_(std::move(signals)) {}

  Fd signals_;
  std::list<std::shared_ptr<Exit>> tracked_;
  bool has_children_ = false;
};

}  // namespace stockade::sandbox
