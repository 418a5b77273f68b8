// The disk limit for scratch on disk, or a quota, by polling. The launcher does this, because it can see into
// folders that the program has locked, and because a long walk there delays no clock.
#pragma once

#include <functional>

#include "protocol/link.h"
#include "sandbox/privileged/disk/disk_usage.h"

namespace stockade::sandbox {

class DiskWatch {
 public:
  // Whether the files are past their limit, given the box's /proc.
  using Test = std::function<bool(int proc)>;

  // Before the warden is cloned.
  static Result<DiskWatch> open(Test exceeded);
  int alarm() const { return alarm_.get(); }

  // In the warden, which must keep `wardens_end` open until it has a /proc to show. It is non-dumpable, so a
  // launcher that is not root cannot find that by itself.
  int wardens_end() const { return wardens_end_.fd(); }
  Result<Fd> attach_warden();  // shows it, and gives the warden the alarm

  void watch(Poll& poll);

  // Raises the alarm if it is time to look, and the files are past their limit.
  Result<void> look(const Poll& poll);

 private:
  DiskWatch(Test exceeded, Fd alarm, std::pair<Fd, Fd> ends)
      : exceeded_(std::move(exceeded)),
        alarm_(std::move(alarm)),
        own_end_(std::move(ends.first), Link::Peer::trusted),
        wardens_end_(std::move(ends.second), Link::Peer::trusted) {}

  Test exceeded_;
  Fd alarm_;
  Link own_end_;
  Link wardens_end_;
  Fd proc_;
  Clock::time_point next_look_ = Clock::now() + DiskUsage::shortest_interval;
};

}  // namespace stockade::sandbox
