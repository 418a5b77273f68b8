// One round of waiting on several descriptors and deadlines.
#pragma once

#include <poll.h>

#include "base/units.h"

namespace stockade {

class Poll {
 public:
  // A negative descriptor is ignored.
  void watch(int fd, short events = POLLIN);
  void wake_by(Clock::time_point deadline) { deadline_ = std::min(deadline_, deadline); }
  void wake_now() { wake_by({}); }

  Result<void> wait();

  // Whether the call that was waited for can now be made. An error or a hang-up counts: the call reports it.
  bool ready(int fd, short events = POLLIN) const;

 private:
  std::vector<pollfd> watched_;
  Clock::time_point deadline_ = Clock::time_point::max();
};

bool ready_within(Duration time, int fd, short events = POLLIN);

}  // namespace stockade
