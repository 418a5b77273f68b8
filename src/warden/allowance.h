// A bare box's quota, held against its files by looking at them.
#pragma once

#include "policy/bare.h"
#include "warden/disk_usage.h"
#include "warden/survey.h"

namespace stockade {

class Allowance {
 public:
  // A box that starts above its quota may stay there, so that it can tidy up.
  Allowance(const Quota& quota, const std::vector<std::string>& folders, uid_t user);
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;

  // With the box's /proc, deleted files that are still held count too.
  bool exceeded(int proc = -1);

 private:
  Survey used() const;

  std::vector<Fd> folders_;
  uid_t user_;
  Quota most_;
  std::optional<DiskUsage> usage_;
};

}  // namespace stockade
