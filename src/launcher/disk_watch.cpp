#include "launcher/disk_watch.h"

#include <map>

#include "base/file.h"
#include "warden/survey.h"

namespace stockade {
namespace {

std::vector<std::string> entries_of(const Fd& folder) {
  return list_folder(folder.get()).value_or(std::vector<std::string>());
}

}  // namespace

Bytes DiskWatch::deleted_but_open() const {
  const auto scratch = look_at("", scratch_);
  const Fd proc = open_folder(str("{}/root/proc", warden_), host_proc_).value_or(Fd());
  std::map<ino_t, Bytes> files;
  for (const std::string& pid : entries_of(proc)) {
    if (to_number(pid).value_or(1) == 1) continue;
    const Fd descriptors = open_folder(pid + "/fd", proc.get()).value_or(Fd());
    for (const std::string& number : entries_of(descriptors)) {
      struct stat file{};
      if (scratch && fstatat(descriptors.get(), number.c_str(), &file, 0) == 0 && file.st_nlink == 0 &&
          file.st_dev == scratch->st_dev) {
        files[file.st_ino] = static_cast<Bytes>(file.st_blocks) * 512;
      }
    }
  }
  Bytes total = 0;
  for (const auto& [inode, size] : files) total += size;
  return total;
}

void DiskWatch::look() {
  const auto began = Clock::now();
  if (began < next_look_) return;
  if (survey(scratch_).used + deleted_but_open() > limit_) signal_event(alarm_.get());
  const auto now = Clock::now();
  next_look_ = now + std::max<Duration>(interval, 9 * (now - began));  // at most a tenth of a processor
}

}  // namespace stockade
