// A cap on a folder that the kernel enforces: a project quota, on a file system that has those turned on.
#pragma once

#include "base/fd.h"
#include "base/units.h"

namespace stockade::sandbox {

class DiskQuota {
 public:
  // Puts the empty `folder`, and all that will be made in it, in a project. No other live box may have the
  // same `project`. It fails without root, and where project quotas are not enforced.
  static Result<DiskQuota> apply(int folder, uint32_t project);

  DiskQuota(DiskQuota&&) noexcept = default;
  DiskQuota& operator=(DiskQuota&&) noexcept = default;
  ~DiskQuota();

  // The kernel refuses writes a little above `limit`, so that a program which passes it is seen to.
  Result<void> set_limit(Bytes limit) const;

  // Deleted files that are still held count too.
  Bytes used() const;

 private:
  DiskQuota(Fd folder, uint32_t project) : folder_(std::move(folder)), project_(project) {}

  Fd folder_;
  uint32_t project_;
};

}  // namespace stockade::sandbox
