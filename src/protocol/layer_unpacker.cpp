#include "protocol/layer_unpacker.h"

#include <sys/xattr.h>
#include <unistd.h>

#include <ranges>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "base/unnamed_file.h"

namespace stockade {
namespace {

std::array<timespec, 2> times_of(const LayerEntry& entry) {
  const Duration since(entry.modified);
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since);
  const timespec time{seconds.count(), (since - seconds).count()};
  return {time, time};
}

Result<void> unless_entrys_fault(Result<void> attempt) {
  if (attempt || attempt.error().is_host_failure()) return attempt;
  return {};
}

}  // namespace

std::optional<std::string> LayerUnpacker::place_of(const std::string& path) const {
  if (top_ == ".") return path;
  if (!is_within(path, top_)) return std::nullopt;
  return path == top_ ? "." : path.substr(top_.size() + 1);
}

// A change of owner clears the setuid bit and the capabilities, so it comes first. It fails where the box has
// only one user.
void LayerUnpacker::set_metadata(int file, const LayerEntry& entry) const {
  if (place_ == Place::host) {
    fchmod(file, (entry.mode & 0775) | (S_ISDIR(entry.mode) ? S_IRWXU : S_IRUSR));
  } else {
    if (geteuid() == 0) std::ignore = fchown(file, entry.owner.uid, entry.owner.gid);
    for (const auto& [name, value] : entry.attributes)
      fsetxattr(file, name.c_str(), value.data(), value.size(), 0);
    fchmod(file, entry.mode & 07777);
  }
  futimens(file, times_of(entry).data());
}

Result<void> LayerUnpacker::create_folder(int parent, const std::string& path, const LayerEntry& entry) {
  const std::string name = path == "." ? path : base_name(path);
  const auto old = lstat_at(name, parent);
  if (old && entry.yields) return {};
  if (!old || !S_ISDIR(old->st_mode)) {
    unlinkat(parent, name.c_str(), 0);
    TRY(sys(mkdirat(parent, name.c_str(), 0700), "make {}", path));
  } else if (entry.is_opaque) {
    cursor_ = {};
    TRY(empty_folder(TRY(open_file(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, parent)).get(),
                     Locked::unlock));
  }
  if (path != ".") (folders_[path] = entry).listing.reset();
  return {};
}

Result<void> LayerUnpacker::create(const std::string& path, const LayerEntry& entry) {
  const Fd parent = TRY(cursor_.descend(root_.get(), parent_of(path),
                                        entry.mode == 0 ? std::nullopt : std::optional<mode_t>(0755)));
  if (S_ISDIR(entry.mode)) return create_folder(parent.get(), path, entry);
  const std::string name = base_name(path);
  if (unlinkat(parent.get(), name.c_str(), 0) != 0 && errno == EISDIR) {
    cursor_ = {};
    TRY(sys(unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR), "remove {}", path));
  }
  if (entry.mode == 0 || (S_ISFIFO(entry.mode) && place_ == Place::host)) return {};
  if (entry.is_hard_link()) {
    const std::string first = place_of(entry.target).value_or("");
    const Fd folder = TRY(descend(root_.get(), parent_of(first)));
    return sys(linkat(folder.get(), base_name(first).c_str(), parent.get(), name.c_str(), 0), "link {}",
               path);
  }
  if (S_ISLNK(entry.mode)) {
    TRY(sys(symlinkat(entry.target.c_str(), parent.get(), name.c_str()), "make {}", path));
    if (place_ == Place::box && geteuid() == 0)
      std::ignore =
          fchownat(parent.get(), name.c_str(), entry.owner.uid, entry.owner.gid, AT_SYMLINK_NOFOLLOW);
    return sys(utimensat(parent.get(), name.c_str(), times_of(entry).data(), AT_SYMLINK_NOFOLLOW), "date {}",
               path);
  }
  if (S_ISFIFO(entry.mode)) TRY(sys(mkfifoat(parent.get(), name.c_str(), 0600), "make {}", path));
  const int how = S_ISFIFO(entry.mode) ? O_RDONLY | O_NONBLOCK | O_NOFOLLOW : O_WRONLY | O_CREAT | O_EXCL;
  file_ = TRY(open_file(name, how, parent.get(), 0600));
  return {};
}

Result<void> LayerUnpacker::begin(const LayerEntry& entry) {
  const auto path = place_of(entry.path);
  return path ? unless_entrys_fault(create(*path, entry)) : Result<void>();
}

Result<void> LayerUnpacker::take_content(Bytes offset, std::string_view bytes) {
  return file_ ? unless_entrys_fault(write_at(file_.get(), bytes, offset)) : Result<void>();
}

Result<void> LayerUnpacker::end(const LayerEntry& entry) {
  const Fd file = std::move(file_);
  if (!file) return {};
  if (S_ISREG(entry.mode) && entry.stored_size() != entry.size)
    std::ignore = ftruncate(file.get(), static_cast<off_t>(entry.size));
  set_metadata(file.get(), entry);
  return {};
}

Result<void> LayerUnpacker::finish() {
  TRY(LayerReader::finish());
  cursor_ = {};
  for (const auto& [path, entry] : folders_ | std::views::reverse) {
    const Fd parent = cursor_.descend(root_.get(), parent_of(path)).value_or(Fd());
    const auto folder = open_file(base_name(path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW, parent.get());
    if (folder) set_metadata(folder->get(), entry);
  }
  return {};
}

}  // namespace stockade
