// Trying again after a fault of the infrastructure. What a program did is a value, and is never retried.
#pragma once

#include "base/poll.h"

namespace stockade {

constexpr size_t most_attempts = 3;

// Calls `attempt` until it gives anything but a retryable error. `faults` gets each error that was retried.
template <class Attempt>
auto with_retries(std::vector<Error>& faults, int cancel_fd, Attempt attempt) {
  Duration pause = 250ms;
  for (size_t count = 1;; ++count, pause *= 4) {
    auto result = attempt();
    if (result || !result.error().retryable() || count == most_attempts || ready_within(pause, cancel_fd))
      return result;
    faults.push_back(std::move(result.error()));
  }
}

}  // namespace stockade
