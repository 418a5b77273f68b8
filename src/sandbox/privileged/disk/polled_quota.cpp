#include "sandbox/privileged/disk/polled_quota.h"

#include "base/file.h"

namespace stockade::sandbox {

PolledQuota::PolledQuota(const Quota& quota, const Words& folders, uid_t user) : user_(user) {
  for (const std::string& path : folders) folders_.push_back(open_file(path, O_PATH).value_or(Fd()));
  const TreeSize at_start = used();
  most_ = {std::max(quota.size, at_start.used), std::max(quota.entries, at_start.entries)};
  if (!folders_.empty()) usage_.emplace(folders_.front().get(), [this] { return used(); });
}

TreeSize PolledQuota::used() const {
  TreeSize all;
  for (const Fd& folder : folders_) all.add(measure_owned(folder.get(), user_));
  return all;
}

bool PolledQuota::exceeded(int proc) {
  const TreeSize all = usage_ && proc >= 0 ? usage_->poll(proc, most_.size) : used();
  return all.used > most_.size || all.entries > most_.entries;
}

}  // namespace stockade::sandbox
