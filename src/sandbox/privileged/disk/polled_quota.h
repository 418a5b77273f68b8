// A quota on shared folders, enforced by measuring their files again and again.
#pragma once

#include "policy/box_spec.h"
#include "sandbox/privileged/disk/disk_usage.h"
#include "sandbox/privileged/disk/tree_size.h"

namespace stockade::sandbox {

class PolledQuota : Immovable {
 public:
  // A box that starts above its quota may stay there, so that it can tidy up.
  PolledQuota(const Quota& quota, const Words& folders, uid_t user);

  // With the box's /proc, deleted files that are still held count too.
  bool exceeded(int proc = -1);

 private:
  TreeSize used() const;

  std::vector<Fd> folders_;
  uid_t user_;
  Quota most_;
  std::optional<DiskUsage> usage_;
};

}  // namespace stockade::sandbox
