#include "sandbox/privileged/launcher/layer_copy.h"

#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"
#include "protocol/native_plan.h"

namespace stockade::sandbox {
namespace {

// These hold the file's capabilities and access lists, and mark a folder that hides those beneath it.
Result<void> copy_attributes(int from, int to) {
  std::string all(static_cast<size_t>(std::max<ssize_t>(flistxattr(from, nullptr, 0), 0)), '\0');
  if (all.empty() || flistxattr(from, all.data(), all.size()) < 0) return {};
  std::vector<char> value(64_KiB);
  for (const std::string_view name : split(all, '\0')) {
    const bool is_kept = name == "security.capability" || name == "user.overlay.opaque" ||
                         name.starts_with("system.") ||
                         (name.starts_with("user.") && !name.starts_with("user.overlay."));
    const ssize_t size = is_kept ? fgetxattr(from, name.begin(), value.data(), value.size()) : -1;
    if (size >= 0)
      TRY(sys(fsetxattr(to, name.begin(), value.data(), static_cast<size_t>(size), 0), "set {}", name));
  }
  return {};
}

// A change of owner clears the setuid bit and the capabilities, so it comes first.
Result<void> copy_metadata(int from, int to, const struct stat& status) {
  TRY(sys(fchown(to, status.st_uid, status.st_gid), "set its owner"));
  TRY(sys(fchmod(to, status.st_mode & 07777), "set its mode"));
  TRY(copy_attributes(from, to));
  return sys(futimens(to, std::array{status.st_atim, status.st_mtim}.data()), "set its times");
}

class LayerCopy {
 public:
  LayerCopy(Fd root, Fd links, Bytes most)
      : folder_(std::move(root)), links_(std::move(links)), most_(most) {}

  Result<Bytes> copy(int changes) {
    TreeWalk walk(changes);
    while (const auto entry = walk.next()) {
      auto copied = copy_entry(*entry);
      if (!copied) return Failure(with_context(walk.prefix() + entry->name, std::move(copied)).error());
    }
    if (!walk.complete())
      return fail(ErrorKind::host_busy, "the box moved its folders while they were copied");
    TRY(empty_folder(links_.get()));
    return size_;
  }

 private:
  Result<void> count(Bytes size) {
    size_ += size;
    if (size_ > most_) return invalid("the box's files take more than {}", format_size(most_));
    return {};
  }

  Result<void> copy_entry(const TreeWalk::Entry& entry) {
    if (entry.leaving) return leave_folder(entry);
    TRY(count(512));
    if (S_ISREG(entry.status.st_mode)) return copy_file(entry);
    if (!S_ISDIR(entry.status.st_mode)) return copy_special(entry);
    TRY(sys(mkdirat(folder_.get(), entry.name.c_str(), 0700), "copy it"));
    folder_ = TRY(open_folder(entry.name, folder_.get()));
    return {};
  }

  Result<void> leave_folder(const TreeWalk::Entry& entry) {
    const Fd copy = std::exchange(folder_, TRY(open_folder("..", folder_.get())));
    const auto original = open_file(entry.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, entry.folder);
    return copy_metadata(original ? original->get() : -1, copy.get(), entry.status);
  }

  // The only device that a box can make is the one that stands for a deleted file. A socket is of no use.
  Result<void> copy_special(const TreeWalk::Entry& entry) const {
    const auto& [folder, name, status, leaving] = entry;
    if (S_ISLNK(status.st_mode)) {
      const auto target = read_link(name, folder);
      if (!target) return {};  // it is gone
      TRY(sys(symlinkat(target->c_str(), folder_.get(), name.c_str()), "copy it"));
    } else if (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)) {
      TRY(sys(mknodat(folder_.get(), name.c_str(), status.st_mode, 0), "copy it"));
      TRY(sys(fchmodat(folder_.get(), name.c_str(), status.st_mode & 0777, 0), "set its mode"));
    } else {
      return {};
    }
    utimensat(folder_.get(), name.c_str(), std::array{status.st_atim, status.st_mtim}.data(),
              AT_SYMLINK_NOFOLLOW);
    return sys(fchownat(folder_.get(), name.c_str(), status.st_uid, status.st_gid, AT_SYMLINK_NOFOLLOW),
               "set its owner");
  }

  // A file that has several names is also kept under its inode's number, until the end.
  Result<void> copy_file(const TreeWalk::Entry& entry) {
    const auto from = open_file(entry.name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, entry.folder);
    if (!from && from.error().retryable()) return Failure(from.error());
    const auto status = from ? lstat_at("", from->get()) : std::nullopt;
    if (!status || !S_ISREG(status->st_mode)) return {};  // it is gone
    const std::string inode = str("{}", status->st_ino);
    if (status->st_nlink > 1 &&
        linkat(links_.get(), inode.c_str(), folder_.get(), entry.name.c_str(), 0) == 0)
      return {};

    const Fd to = TRY(open_file(entry.name, O_WRONLY | O_CREAT | O_EXCL, folder_.get(), 0600));
    TRY(copy_content(from->get(), to.get(), status->st_size));
    TRY(copy_metadata(from->get(), to.get(), *status));
    if (status->st_nlink == 1) return {};
    return sys(linkat(folder_.get(), entry.name.c_str(), links_.get(), inode.c_str(), 0), "link it");
  }

  // Holes stay holes.
  Result<void> copy_content(int from, int to, off_t size) {
    for (off_t at = 0; at < size;) {
      at = lseek(from, at, SEEK_DATA);
      if ((at < 0 && errno == ENXIO) || TRY(sys(at, "copy it")) >= size) break;
      const off_t hole = TRY(sys(lseek(from, at, SEEK_HOLE), "copy it"));
      const auto wanted = static_cast<size_t>(std::clamp(hole, at, size) - at);
      off_t written_at = at;
      TRY(count(wanted));
      for (size_t left = wanted; left > 0;) {
        const auto copied =
            static_cast<size_t>(TRY(sys(copy_file_range(from, &at, to, &written_at, left, 0), "copy it")));
        left = copied == 0 ? 0 : left - copied;
      }
      if (wanted == 0) break;
    }
    return sys(ftruncate(to, size), "copy it");
  }

  Fd folder_;  // of the copy, where the walk is
  Fd links_;
  Bytes most_;
  Bytes size_ = 0;
};

}  // namespace

Result<Bytes> copy_layer(int changes, int layer, Bytes most) {
  const std::string files(layer_files);
  for (const char* name : {files.c_str(), "links"}) TRY(sys(mkdirat(layer, name, 0755), "make a layer"));
  auto size = LayerCopy(TRY(open_folder(files, layer)), TRY(open_folder("links", layer)), most).copy(changes);
  if (size) unlinkat(layer, "links", AT_REMOVEDIR);
  if (!size) best_effort(empty_folder(layer));
  return size;
}

}  // namespace stockade::sandbox
