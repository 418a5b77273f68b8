#include "launcher/disk_watch.h"

#include <linux/magic.h>
#include <sys/statfs.h>

#include <map>

#include "base/file.h"
#include "warden/survey.h"

namespace stockade {
namespace {

std::vector<std::string> entries_of(const Fd& folder) {
  return list_folder(folder.get()).value_or(std::vector<std::string>());
}

// An overlay gives its files another device than its folders.
bool is_on_overlay(int fd) {
  struct statfs status{};
  return fstatfs(fd, &status) == 0 && status.f_type == OVERLAYFS_SUPER_MAGIC;
}

}  // namespace

Result<DiskWatch> DiskWatch::open(int scratch, Bytes limit) {
  Fd alarm = TRY(make_event());
  auto ends = TRY(make_socket_pair());
  return DiskWatch(scratch, limit, std::move(alarm), std::move(ends));
}

Result<void> DiskWatch::show_proc() {
  const Fd proc = TRY(open_folder("/proc"));
  TRY(wardens_end_.send_with(Ready{}, std::array{proc.get()}));
  wardens_end_.close();
  return {};
}

void DiskWatch::watch(Poll& poll) {
  own_end_.watch(poll);
  poll.wake_by(next_look_);
}

Bytes DiskWatch::deleted_but_open() const {
  const auto scratch = look_at("", scratch_);
  std::map<ino_t, Bytes> files;
  for (const std::string& pid : entries_of(proc_)) {
    if (to_number(pid).value_or(1) == 1) continue;
    const Fd descriptors = open_folder(pid + "/fd", proc_.get()).value_or(Fd());
    for (const std::string& number : entries_of(descriptors)) {
      const Fd opened = open_file(number, O_PATH, descriptors.get()).value_or(Fd());
      const auto file = look_at("", opened.get());
      if (scratch && file && file->st_nlink == 0 &&
          (file->st_dev == scratch->st_dev || is_on_overlay(opened.get())))
        files[file->st_ino] = static_cast<Bytes>(file->st_blocks) * 512;
    }
  }
  Bytes total = 0;
  for (const auto& [inode, size] : files) total += size;
  return total;
}

Result<void> DiskWatch::look(const Poll& poll) {
  TRY(own_end_.read(poll));
  if (TRY(own_end_.next())) proc_ = TRY(own_end_.take_descriptor());

  const auto began = Clock::now();
  if (began < next_look_) return {};
  if (survey(scratch_).used + deleted_but_open() > limit_) signal_event(alarm_.get());
  const auto now = Clock::now();
  next_look_ = now + std::max<Duration>(interval, 9 * (now - began));  // at most a tenth of a processor
  return {};
}

}  // namespace stockade
