#include "base/tree.h"

#include <unistd.h>

#include "base/file.h"

namespace stockade {
namespace {

// Folders deeper than this are closed on the way down, and found again through "..".
constexpr size_t levels_kept_open = 32;

bool is_mount_point(const TreeWalk::Entry& entry) {
  struct statx status{};
  return statx(entry.folder, entry.name.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

}  // namespace

TreeWalk::TreeWalk(int root, BindMounts bind_mounts) : bind_mounts_(bind_mounts) {
  const auto status = checked_lstat("", root);
  if (!status) note_miss(status.error());
  enter({.status = status.value_or(std::nullopt).value_or(Entry().status)}, open_folder(".", root));
}

void TreeWalk::note_miss(const Error& error) {
  complete_ = false;
  if (error.is_host_failure()) host_failure_ = error;
}

bool TreeWalk::is_same(const Result<Fd>& folder, const struct stat& expected) {
  const auto found = folder ? checked_lstat("", folder->get()) : Failure(folder.error());
  if (!found) note_miss(found.error());
  const auto status = found.value_or(std::nullopt);
  return status && status->st_dev == expected.st_dev && status->st_ino == expected.st_ino;
}

void TreeWalk::enter(Entry entry, Result<Fd> folder) {
  Level level{.self = std::move(entry)};
  if (is_same(folder, level.self.status)) level.fd = std::move(*folder);
  if (auto entries = list_folder(level.fd.get())) {
    level.unseen = std::move(*entries);
  } else {
    note_miss(entries.error());
  }
  std::ranges::sort(level.unseen, std::greater());

  // An empty folder may lack the permission that going through its ".." takes.
  if (levels_.size() > levels_kept_open && !level.unseen.empty()) levels_.back().fd.close();
  if (!levels_.empty()) prefix_ += level.self.name + '/';
  levels_.push_back(std::move(level));
}

std::optional<TreeWalk::Entry> TreeWalk::leave() {
  Level left = std::move(levels_.back());
  levels_.pop_back();
  if (levels_.empty()) return std::nullopt;
  prefix_.resize(prefix_.size() - left.self.name.size() - 1);

  Level& parent = levels_.back();
  if (!parent.fd) {
    auto above = open_folder("..", left.fd.get());
    if (!is_same(above, parent.self.status)) {  // the tree was moved under us
      complete_ = false;
      parent.unseen.clear();
      return std::nullopt;
    }
    parent.fd = std::move(*above);
  }
  left.self.folder = parent.fd.get();
  left.self.leaving = true;
  return std::move(left.self);
}

std::optional<TreeWalk::Entry> TreeWalk::next() {
  if (auto folder = std::exchange(entering_, std::nullopt)) {
    auto opened = open_file(folder->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, folder->folder);
    enter(std::move(*folder), std::move(opened));
  }
  while (!levels_.empty()) {
    Level& level = levels_.back();
    if (level.unseen.empty()) {
      if (auto left = leave()) return left;
      continue;
    }
    Entry entry{.folder = level.fd.get(), .name = std::move(level.unseen.back())};
    level.unseen.pop_back();
    const auto status = lstat_at(entry.name, entry.folder);
    if (!status) {
      if (errno != ENOENT) note_miss(system_error(errno, "look at a file", ErrorKind::io_failed));
      continue;
    }
    entry.status = *status;
    if (bind_mounts_ == BindMounts::skip && is_mount_point(entry)) continue;
    if (S_ISDIR(status->st_mode)) {
      if (status->st_dev != level.self.status.st_dev) continue;
      entering_ = entry;
    }
    return entry;
  }
  return std::nullopt;
}

Result<void> open_to_all(int folder) {
  TreeWalk walk(folder);
  while (const auto entry = walk.next()) {
    if (entry->leaving || S_ISLNK(entry->status.st_mode)) continue;
    const mode_t mode = (entry->status.st_mode & S_IXUSR) != 0 ? 0755 : 0644;
    TRY(sys(fchmodat(entry->folder, entry->name.c_str(), mode, 0), "let the box read {}", entry->name));
  }
  return {};
}

Result<void> empty_folder(int folder, Locked locked) {
  TreeWalk walk(folder, TreeWalk::BindMounts::skip);
  while (const auto entry = walk.next()) {
    if (S_ISDIR(entry->status.st_mode) && !entry->leaving) {
      if (locked == Locked::unlock)
        TRY(sys(fchmodat(entry->folder, entry->name.c_str(), 0700, 0), "unlock {}", entry->name));
      continue;
    }
    TRY(sys(unlinkat(entry->folder, entry->name.c_str(), entry->leaving ? AT_REMOVEDIR : 0), "remove {}",
            entry->name));
  }
  if (!walk.complete()) return fail(ErrorKind::io_failed, "cannot read all of a folder to remove it");
  return {};
}

}  // namespace stockade
