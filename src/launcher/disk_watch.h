// The disk limit for scratch on disk, by polling. The launcher does this, because it can see into folders
// that the program has locked, and because a long walk there delays no clock.
#pragma once

#include <sys/types.h>

#include "base/fd.h"
#include "base/poll.h"

namespace stockade {

class DiskWatch {
 public:
  // `host_proc` and `warden` lead to the box's processes.
  DiskWatch(int scratch, Bytes limit, Fd alarm, int host_proc, pid_t warden)
      : scratch_(scratch), limit_(limit), alarm_(std::move(alarm)), host_proc_(host_proc), warden_(warden) {}

  void watch(Poll& poll) const { poll.wake_by(next_look_); }

  // Raises the alarm if it is time to look, and scratch is past its limit.
  void look();

 private:
  static constexpr Duration interval = 20ms;

  Bytes deleted_but_open() const;

  int scratch_;
  Bytes limit_;
  Fd alarm_;
  int host_proc_;
  pid_t warden_;
  Clock::time_point next_look_ = Clock::now() + interval;
};

}  // namespace stockade
