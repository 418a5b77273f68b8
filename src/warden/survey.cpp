#include "warden/survey.h"

#include <sys/statfs.h>

#include <thread>

#include "base/file.h"
#include "base/tree.h"

namespace stockade {
namespace {

struct Space {
  Bytes used = 0;
  Bytes free = UINT64_MAX;
};

Space space_of(int fd) {
  struct statfs status{};
  if (fstatfs(fd, &status) != 0 || status.f_blocks == 0) return {};
  const auto block = static_cast<Bytes>(status.f_bsize);
  const bool out_of_inodes = status.f_files > 0 && status.f_ffree == 0;
  return {.used = (status.f_blocks - status.f_bfree) * block,
          .free = out_of_inodes ? 0 : status.f_bavail * block};
}

// A disk refuses writes a little before its last block, and gets back reservations when a file closes.
bool is_nearly_full(int fd) { return space_of(fd).free < 256_KiB; }

}  // namespace

Survey survey(int folder, Bytes file_size_cap, timespec since) {
  Survey found;
  TreeWalk walk(folder);
  while (const auto entry = walk.next()) {
    const struct stat& status = entry->status;
    if (entry->leaving ||
        std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) < std::pair(since.tv_sec, since.tv_nsec))
      continue;
    const Bytes share = static_cast<Bytes>(status.st_blocks) * 512 /
                        (S_ISREG(status.st_mode) ? std::max<nlink_t>(status.st_nlink, 1) : 1);
    found.used += std::max(share, 4_KiB);
    found.file_at_cap |= S_ISREG(status.st_mode) && static_cast<Bytes>(status.st_size) == file_size_cap;
  }
  found.complete = walk.complete();
  return found;
}

void ScratchWatch::zero() {
  // A file that was copied in at the cap must be stamped a tick earlier than the start.
  if (start_->copies_in && survey(scratch_.get(), start_->limits.file_size).file_at_cap)
    std::this_thread::sleep_for(11ms);
  std::ignore = clock_gettime(CLOCK_REALTIME_COARSE, &since_);  // the clock that stamps files
  if (kind_ == Scratch::memory) given_ = space_of(scratch_.get()).used;
}

Bytes ScratchWatch::sample(Evidence& evidence) const {
  if (kind_ != Scratch::memory) return 0;
  const Space space = space_of(scratch_.get());
  if (space.free == 0) evidence.disk = Shortage::box;
  return space.used - std::min(space.used, given_);
}

void ScratchWatch::conclude(Evidence& evidence) const {
  const Limits& limits = start_->limits;
  Survey all = survey(scratch_.get(), limits.file_size, since_);
  if (kind_ == Scratch::disk) {
    all.used = survey(scratch_.get()).used;
    // No write failed to stop it, and it must make no difference whether it ended before the next poll.
    if (all.used > limits.disk) {
      evidence.disk = Shortage::box;
      evidence.stopped_for = evidence.stopped_for.value_or(Limit::disk);
    }
  }
  bool host_is_full = kind_ == Scratch::disk && is_nearly_full(scratch_.get());

  // A shared folder can be a whole checkout, so it is searched only to explain a failure.
  if (evidence.exit_code != 0) {
    for (const std::string& path : start_->shared_folders) {
      const Fd shared = open_file(path, O_PATH).value_or(Fd());
      const auto status = look_at("", shared.get());
      Survey found = survey(shared.get(), limits.file_size, since_);
      if (status && S_ISREG(status->st_mode)) {
        const auto size = static_cast<Bytes>(status->st_size);
        found = {.used = size, .file_at_cap = size == limits.file_size};
      }
      all = {all.used + found.used, all.file_at_cap || found.file_at_cap, all.complete && found.complete};
      host_is_full = host_is_full || is_nearly_full(shared.get());
    }
  }
  evidence.file_at_cap = all.file_at_cap;
  // A healthy host has room for the disk limit. A program that wrote more, or hid its files, may have filled
  // it.
  if (host_is_full && evidence.disk == Shortage::none && all.complete && all.used < limits.disk)
    evidence.disk = Shortage::host;
}

}  // namespace stockade
