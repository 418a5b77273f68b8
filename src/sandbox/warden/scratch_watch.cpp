#include "sandbox/warden/scratch_watch.h"

#include <unistd.h>

#include <csignal>
#include <set>
#include <thread>

#include "base/file.h"

namespace stockade::sandbox {
namespace {

// A disk refuses writes a little before its last block. And by the next sample, a neighbour whose write
// failed too may have ended and given its room back.
bool is_nearly_full(const Space& space) {
  return space.free < std::clamp<Bytes>(space.used / 16, 256_KiB, 16_MiB);
}

}  // namespace

TreeSize ScratchWatch::measure_scratch(Bytes file_size_cap, timespec since) const {
  TreeSize all;
  for (const Fd& folder : box_->scratch)
    all.add(measure_tree(folder.get(), file_size_cap, since,
                         box_->brokers_files ? Locked::unlock : Locked::overridden));
  return all;
}

// Docker gives each folder a file system of its own.
Space ScratchWatch::space() const {
  Space all;
  std::set<dev_t> seen;
  for (const Fd& folder : box_->scratch) {
    const auto status = lstat_at("", folder.get());
    if (!status || !seen.insert(status->st_dev).second) continue;
    const Space one = space_of(folder.get());
    all = {all.used + one.used, std::min(all.free, one.free)};
  }
  return all;
}

// Only a launcher can see into what a program has locked. In a container, a program that hides its files is
// charged with all that the disk has gained.
Bytes ScratchWatch::used_on_disk(const TreeSize& seen) const {
  if (seen.complete || !box_->enforces_disk_limit) return seen.used;
  return std::max(seen.used, std::max(space().used, space_used_at_start_) - space_used_at_start_);
}

// No write failed to stop it, and it must make no difference whether it ended before the next poll.
void ScratchWatch::note_use(Evidence& evidence, Bytes used) const {
  constexpr Bytes rounding = 4_KiB;  // a tmpfs has a whole number of pages
  if (used < start_->limits.disk + (box_->scratch_kind == Scratch::memory ? rounding : 1)) return;
  evidence.disk = Shortage::box;
  evidence.stopped_for = evidence.stopped_for.value_or(Limit::disk);
}

void ScratchWatch::zero(FileHolders holders) {
  holders_ = std::move(holders);
  // A file that was copied in at the cap must be stamped a tick earlier than the start.
  if (start_->copies_in && measure_scratch(start_->limits.file_size).file_at_cap)
    std::this_thread::sleep_for(11ms);
  std::ignore = clock_gettime(CLOCK_REALTIME_COARSE, &since_);  // the clock that stamps files
  space_used_at_start_ = space().used;
  if (box_->enforces_disk_limit && box_->scratch_kind == Scratch::disk && !box_->scratch.empty())
    usage_.emplace(box_->scratch.front().get(), [this] { return measure_scratch(); }, holders_);
  for (const std::string& path : start_->shared_folders)
    shared_.push_back(open_file(path, O_PATH).value_or(Fd()));
  check_for_full_disk();
  if (start_->quota) quota_.emplace(*start_->quota, start_->shared_folders, geteuid());
}

TreeSize ScratchWatch::measure_shared() const {
  const Bytes cap = start_->limits.file_size;
  TreeSize all;
  for (const Fd& shared : shared_) {
    const auto status = lstat_at("", shared.get());
    const auto size = static_cast<Bytes>(status ? status->st_size : 0);
    all.add(status && S_ISREG(status->st_mode) ? TreeSize{.used = size, .file_at_cap = size == cap}
                                               : measure_tree(shared.get(), cap, since_));
  }
  return all;
}

// A healthy host has room for the disk limit. A program that wrote more, or hid files, may have filled it.
void ScratchWatch::check_for_full_disk() {
  const auto is_full = [](const Fd& folder) { return is_nearly_full(space_of(folder.get())); };
  const bool on_disk = box_->scratch_kind == Scratch::disk;
  if (box_->writable_root && is_full(box_->writable_root)) host_ran_out_ = true;
  if (host_ran_out_ || (std::ranges::none_of(shared_, is_full) && (!on_disk || !is_nearly_full(space()))))
    return;
  TreeSize written = measure_shared();
  if (on_disk) written.add(measure_scratch());
  const Fd proc = open_folder("/proc").value_or(Fd());
  for (const auto* folders : {&box_->scratch, &std::as_const(shared_)}) {
    const auto full = std::ranges::find_if(*folders, is_full);
    if (full == folders->end()) continue;
    written.used += find_deleted_files(proc.get(), full->get(), holders_).measured;
    break;
  }
  host_ran_out_ = written.complete && written.used < start_->limits.disk;
}

Bytes ScratchWatch::sample(Evidence& evidence) {
  check_for_full_disk();
  if (box_->scratch.empty()) return 0;
  if (box_->scratch_kind == Scratch::memory) {
    const Space now = space();
    if (now.free == 0) evidence.disk = Shortage::box;
    if (box_->enforces_disk_limit) note_use(evidence, now.used);
    return now.used - std::min(now.used, space_used_at_start_);
  }
  if (usage_)
    note_use(evidence, usage_->poll(open_folder("/proc").value_or(Fd()).get(), start_->limits.disk).used);
  return 0;
}

void ScratchWatch::conclude(Evidence& evidence) {
  if (box_->lasts && evidence.exit_code == 0)
    return;  // its files may be many, and are not all this command's
  TreeSize all = measure_scratch(start_->limits.file_size);
  if (box_->scratch_kind == Scratch::disk && !box_->lasts) note_use(evidence, used_on_disk(all));
  if (all.file_at_cap) all = measure_scratch(start_->limits.file_size, since_);  // it may have been copied in
  all.file_at_cap |= box_->writable_root && evidence.signal == SIGXFSZ;
  if (quota_ && quota_->exceeded()) note_use(evidence, UINT64_MAX);
  // A shared folder can be a whole checkout, so it is searched only to explain a failure.
  if (evidence.exit_code != 0) all.add(measure_shared());
  evidence.file_at_cap = all.file_at_cap;
  if (host_ran_out_ == true && evidence.disk == Shortage::none && evidence.stopped_for != Limit::disk)
    evidence.disk = Shortage::host;
}

}  // namespace stockade::sandbox
