// Using a second processor. Left to itself, the scheduler queues tasks as short as ours behind their parent.
#pragma once

#include <pthread.h>

#include <functional>

#include "base/result.h"

namespace stockade::sandbox {

// Moves the caller to another processor, and leaves this one to the child that it has just made.
void move_to_other_cpu();

// Work done on another processor while the caller does its own. It runs in a thread, so the caller must join
// it before it clones a box.
class HelperThread : Immovable {
 public:
  explicit HelperThread(std::function<Result<void>()> work);
  ~HelperThread() { best_effort(join()); }

  Result<void> join();

 private:
  std::function<Result<void>()> work_;
  Result<void> result_;
  std::optional<pthread_t> thread_;
};

}  // namespace stockade::sandbox
