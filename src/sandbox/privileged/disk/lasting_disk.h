// The disk limit of a box that lasts. Its commands must be able to run while it is over the limit, or nothing
// could be deleted. So it is stopped only as it grows there, and ended if it goes on growing.
#pragma once

#include "sandbox/privileged/disk/disk_usage.h"

namespace stockade::sandbox {

class LastingDisk {
 public:
  LastingDisk(DiskUsage usage, Bytes limit) : usage_(std::move(usage)), limit_(limit), allowed_(limit) {}

  // Whether the box's processes must be killed. It fails if the box must end.
  Result<bool> is_far_over_limit(int proc);

 private:
  DiskUsage usage_;
  Bytes limit_;
  Bytes allowed_;
  std::optional<Bytes> first_excess_;
  bool was_stopped_ = false;
};

}  // namespace stockade::sandbox
