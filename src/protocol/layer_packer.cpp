#include "protocol/layer_packer.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "protocol/archive.h"

namespace stockade {
namespace {

constexpr size_t most_extents = 1 << 17;

std::string name_beneath(const std::string& folder, const std::string& name) {
  return folder == "." ? name : path_from(folder, name);
}

std::vector<Extent> extents_of(int file, off_t size) {
  std::vector<Extent> extents;
  for (off_t at = 0; at < size;) {
    const off_t start = lseek(file, at, SEEK_DATA);
    if (start >= size || (start < 0 && errno == ENXIO)) break;
    const off_t hole = start < 0 || extents.size() + 1 == most_extents ? -1 : lseek(file, start, SEEK_HOLE);
    const off_t from = start < 0 ? at : start;
    at = hole > from ? std::min(hole, size) : size;
    extents.push_back({static_cast<Bytes>(from), static_cast<Bytes>(at - from)});
  }
  return extents;
}

std::unique_ptr<Source> extent_source(std::shared_ptr<Fd> file, Extent extent) {
  return function_source([file = std::move(file), extent](uint64_t done,
                                                          std::span<char> into) -> Result<Moved> {
    const size_t wanted = std::min<Bytes>(into.size(), extent.size - done);
    const auto size = static_cast<size_t>(TRY(sys(
        pread(file->get(), into.data(), wanted, static_cast<off_t>(extent.start + done)), "read a file")));
    std::ranges::fill(into.first(wanted).subspan(size), '\0');  // it has shrunk meanwhile
    return Moved{wanted, done + wanted == extent.size};
  });
}

// These hold a file's capabilities, its access lists and its user's notes.
std::vector<FileAttribute> attributes_of_file(int file) {
  std::vector<FileAttribute> attributes;
  std::string all(static_cast<size_t>(std::max<ssize_t>(flistxattr(file, nullptr, 0), 0)), '\0');
  if (all.empty() || flistxattr(file, all.data(), all.size()) < 0) return attributes;
  std::string value(64_KiB, '\0');
  for (const std::string_view name : split(all, '\0')) {
    const bool is_kept =
        name == "security.capability" || name.starts_with("system.") || name.starts_with("user.");
    const ssize_t size = is_kept ? fgetxattr(file, name.begin(), value.data(), value.size()) : -1;
    if (size >= 0) attributes.push_back({std::string(name), value.substr(0, static_cast<size_t>(size))});
  }
  return attributes;
}

bool can_be_packed(const struct stat& status) {
  return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode) ||
         S_ISFIFO(status.st_mode);
}

Result<std::string> listing_of(int folder, const std::string& path) {
  std::string listing;
  TreeWalk walk(folder, TreeWalk::BindMounts::skip);
  while (const auto entry = walk.next()) {
    walk.skip();
    if (can_be_packed(entry->status) && is_plain_name(name_beneath(path, entry->name)))
      listing += entry->name + '/';
  }
  TRY(walk.check_host());
  return listing;
}

// On an overlay, the root's birth is that of the upper folder, and every folder on the way to a change has
// been made there since.
std::optional<timespec> birth_of_overlay(int folder) {
  struct statfs system{};
  struct statx status{};
  if (fstatfs(folder, &system) != 0 || system.f_type != OVERLAYFS_SUPER_MAGIC ||
      statx(folder, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0 || (status.stx_mask & STATX_BTIME) == 0)
    return std::nullopt;
  return timespec{status.stx_btime.tv_sec, status.stx_btime.tv_nsec};
}

}  // namespace

void LayerPacker::add_tree(std::string name, std::string path, std::optional<FileOwner> owner) {
  items_.push_back({std::move(name), std::move(path), owner});
}

void LayerPacker::add_changes(std::string name, std::string path, timespec began) {
  items_.push_back({.name = std::move(name), .path = std::move(path), .since = began});
}

void LayerPacker::add_entry(LayerEntry entry, const std::string& content) {
  if (!content.empty()) entry.extents = {{0, entry.size = content.size()}};
  if (entry.modified == 0) entry.modified = in_nanoseconds({time(nullptr), 0});
  add_layer(text_source(header_of(entry) + content));
}

void LayerPacker::add_layer(std::unique_ptr<Source> layer) { items_.push_back({.layer = std::move(layer)}); }

// No program can set a file's change time.
bool LayerPacker::has_changed(const struct stat& status) const {
  return !item_.since || in_nanoseconds(status.st_ctim) >= in_nanoseconds(*item_.since);
}

Result<void> LayerPacker::begin_entry(const std::string& name, const TreeWalk::Entry& found) {
  const auto& [folder, leaf, status, leaving] = found;
  if (S_ISSOCK(status.st_mode)) return {};
  if (!can_be_packed(status)) return invalid("it is not a file or a folder");
  if (!is_plain_name(name) && name != ".") return invalid("its name is too long");
  LayerEntry entry{name, status.st_mode, item_.owner.value_or(FileOwner{status.st_uid, status.st_gid}),
                   in_nanoseconds(status.st_mtim)};
  if (S_ISLNK(status.st_mode)) entry.target = TRY(read_link(leaf, folder));
  const auto file = std::make_shared<Fd>();
  if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
    // A box without a root user can still unlock its own files.
    const mode_t needed = S_ISDIR(status.st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    if (skipped_ != nullptr && geteuid() != 0 && (status.st_mode & needed) != needed)
      std::ignore = fchmodat(folder, leaf.c_str(), status.st_mode | needed, 0);
    *file = TRY(open_file(leaf, O_RDONLY | O_NONBLOCK | O_NOFOLLOW, folder));
    if (skipped_ != nullptr) entry.attributes = attributes_of_file(file->get());
    if (skipped_ == nullptr)
      entry.mode = (entry.mode & ~mode_t{07000}) | (S_ISDIR(entry.mode) ? S_IRWXU : S_IRUSR);
  }
  if (S_ISDIR(status.st_mode) && skipped_ != nullptr) entry.listing = TRY(listing_of(file->get(), name));
  if (S_ISREG(status.st_mode)) {
    entry.size = static_cast<Bytes>(status.st_size);
    if (status.st_nlink > 1 && skipped_ != nullptr) {
      const auto [first, is_new] = first_names_.try_emplace({status.st_dev, status.st_ino}, name);
      if (!is_new) entry.target = first->second;
    }
    if (entry.target.empty()) entry.extents = extents_of(file->get(), status.st_size);
  }
  ready_.push_back(text_source(header_of(entry)));
  for (const Extent& extent : entry.extents) ready_.push_back(extent_source(file, extent));
  return {};
}

Result<void> LayerPacker::begin_tree() {
  const std::string path = root_ ? item_.path : TRY(real_path(item_.path));
  const Fd parent = TRY(root_ ? descend(root_.get(), parent_of(path)) : open_file(parent_of(path), O_PATH));
  TreeWalk::Entry top{parent.get(), path == "." ? path : base_name(path)};
  TRY(sys(fstatat(top.folder, top.name.c_str(), &top.status, AT_SYMLINK_NOFOLLOW), "read it"));
  TRY(begin_entry(item_.name, top));
  if (!S_ISDIR(top.status.st_mode)) return {};
  tree_ = TRY(open_file(top.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, top.folder));
  const std::optional<timespec> birth = item_.since ? birth_of_overlay(tree_.get()) : std::nullopt;
  skips_old_folders_ = birth.has_value();
  if (birth) item_.since = birth;
  walk_.emplace(tree_.get(), root_ ? TreeWalk::BindMounts::skip : TreeWalk::BindMounts::visit);
  return {};
}

Result<void> LayerPacker::pass_over(const std::string& name, Result<void> attempt) {
  if (attempt) return {};
  const bool is_leased = attempt.error().code == EAGAIN;  // which is a program's doing
  if (skipped_ == nullptr || (attempt.error().is_host_failure() && !is_leased))
    return as_invalid(with_context(str("cannot copy {}", name), std::move(attempt)));
  if (walk_) walk_->skip();
  if (attempt.error().code != ENOENT && skipped_->size() < most_skipped_names) skipped_->push_back(name);
  return {};
}

Result<bool> LayerPacker::advance() {
  if (const auto entry = walk_ ? walk_->next() : std::nullopt) {
    if (entry->leaving) return true;
    const std::string inside = walk_->prefix() + entry->name;
    if (has_changed(entry->status)) {
      TRY(pass_over(name_beneath(item_.path, inside), begin_entry(name_beneath(item_.name, inside), *entry)));
    } else if (skips_old_folders_) {
      walk_->skip();
    }
    return true;
  }
  if (walk_) TRY(walk_->check_host());
  if (walk_ && !walk_->complete() && skipped_ == nullptr) return invalid("cannot read all of {}", item_.path);
  walk_.reset();
  if (items_.empty()) return false;
  item_ = std::move(items_.front());
  items_.pop_front();
  if (item_.layer) ready_.push_back(std::move(item_.layer));
  if (ready_.empty()) TRY(pass_over(item_.path, begin_tree()));
  return true;
}

Result<Moved> LayerPacker::read(std::span<char> into) {
  size_t filled = 0;
  while (filled < into.size()) {
    if (ready_.empty()) {
      if (!TRY(advance())) return Moved{filled, true};
      continue;
    }
    const Moved moved = TRY(ready_.front()->read(into.subspan(filled)));
    filled += moved.size;
    if (moved.closed) ready_.pop_front();
  }
  return Moved{filled};
}

}  // namespace stockade
