#include "protocol/packer.h"

#include <unistd.h>

#include <bit>

#include "base/file.h"
#include "base/path.h"

namespace stockade {

void Packer::add_path(std::string name, std::string path) {
  items_.push_back({.name = std::move(name), .path = std::move(path)});
}

void Packer::add_text(std::string name, std::string text, bool executable) {
  const Bytes size = text.size();
  add_source(std::move(name), size, text_source(std::move(text)));
  if (executable) items_.back().mode |= 0111;
}

void Packer::add_folder(std::string name) {
  items_.push_back({.name = std::move(name), .mode = S_IFDIR | 0755});
}

void Packer::add_link(std::string name, std::string target) {
  add_text(std::move(name), std::move(target));
  items_.back().mode = S_IFLNK | 0777;
}

void Packer::add_source(std::string name, Bytes size, std::unique_ptr<Source> source) {
  items_.push_back(
      {.name = std::move(name), .mode = S_IFREG | 0644, .size = size, .content = std::move(source)});
}

void Packer::queue_header(const std::string& name, mode_t mode, Bytes size, timespec modified) {
  const auto since = std::chrono::seconds(std::clamp<time_t>(modified.tv_sec, 1, UINT32_MAX));
  const bool timed = fidelity_ == Fidelity::whole && (modified.tv_sec != 0 || modified.tv_nsec != 0);
  const ArchiveHeader header{.mode = mode,
                             .name_size = static_cast<uint32_t>(name.size()),
                             .size = size,
                             .modified = timed ? (since + Duration(modified.tv_nsec)).count() : 0};
  queued_.assign(std::bit_cast<std::array<char, sizeof header>>(header).data(), sizeof header).append(name);
  queued_sent_ = 0;
}

Result<void> Packer::begin_entry(const std::string& name, int folder, const std::string& leaf, bool top) {
  const bool contents_only = top && name == ".";
  if (!is_plain_name(name) && !contents_only) return invalid("its name is too long, or leaves the workspace");
  const bool trusted = skipped_ == nullptr;
  const int follow = trusted && top ? 0 : AT_SYMLINK_NOFOLLOW;
  struct stat status{};
  TRY(sys(fstatat(folder, leaf.c_str(), &status, follow), "read it"));

  if (S_ISLNK(status.st_mode) && (trusted || fidelity_ == Fidelity::whole)) {
    const std::string target = TRY(read_link(leaf, folder));
    if (target.size() > budget_) return invalid("it is too large");
    budget_ -= target.size();
    queue_header(name, status.st_mode, target.size());
    queued_ += target;
    return {};
  }
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return invalid("it is not a file or a folder");

  // Sparse files and hard links can add up to far more than the scratch that holds them.
  const Bytes size = S_ISREG(status.st_mode) ? static_cast<Bytes>(status.st_size) : 0;
  if (size > budget_) return invalid("it is too large");
  Fd opened = TRY(open_file(leaf, O_RDONLY | O_NONBLOCK | (follow == 0 ? 0 : O_NOFOLLOW), folder));
  budget_ -= size;
  if (!contents_only || S_ISREG(status.st_mode)) queue_header(name, status.st_mode, size, status.st_mtim);
  if (S_ISREG(status.st_mode)) {
    file_ = fd_source(std::move(opened));
    file_left_ = size;
  } else if (top) {
    tree_ = std::move(opened);
    const bool own_files_only = fidelity_ == Fidelity::whole && !trusted;
    walk_.emplace(tree_.get(), own_files_only ? TreeWalk::BindMounts::skip : TreeWalk::BindMounts::visit);
  }
  return {};
}

Result<void> Packer::begin_item() {
  if (item_.mode != 0) {
    queue_header(item_.name, item_.mode, item_.size);
    file_ = std::move(item_.content);
    file_left_ = item_.size;
    return {};
  }
  if (!workspace_) return begin_entry(item_.name, AT_FDCWD, item_.path, true);
  const Fd folder = TRY(descend(workspace_.get(), parent_of(item_.path)));
  return begin_entry(item_.name, folder.get(), base_name(item_.path), true);
}

Result<void> Packer::pass_over(const std::string& path, Result<void> attempt) {
  if (attempt) return {};
  if (skipped_ == nullptr || attempt.error().is_host_failure()) {
    return as_invalid(with_context(str("cannot copy {}", path), std::move(attempt)));
  }
  if (walk_) walk_->skip();
  if (fidelity_ == Fidelity::whole && attempt.error().code == ENOENT) return {};  // nothing was lost
  if (skipped_->size() < most_skipped_names) skipped_->push_back(path);
  return {};
}

Result<bool> Packer::advance() {
  if (const auto entry = walk_ ? walk_->next() : std::nullopt) {
    if (entry->leaving) return true;
    const std::string inside = walk_->prefix() + entry->name;
    TRY(pass_over(path_from(item_.path, inside),
                  begin_entry(path_from(item_.name, inside), entry->folder, entry->name, false)));
    return true;
  }
  if (walk_) TRY(walk_->check_host());
  if (walk_ && !walk_->complete() && skipped_ == nullptr) return invalid("cannot read all of {}", item_.path);
  walk_.reset();
  if (items_.empty()) return false;
  item_ = std::move(items_.front());
  items_.pop_front();
  TRY(pass_over(item_.path, begin_item()));
  return true;
}

Result<Moved> Packer::read(std::span<char> into) {
  size_t filled = 0;
  while (filled < into.size()) {
    const std::span<char> room = into.subspan(filled);
    if (queued_sent_ < queued_.size()) {
      const size_t size = queued_.copy(room.data(), room.size(), queued_sent_);
      queued_sent_ += size;
      filled += size;
    } else if (file_left_ > 0) {
      const Moved moved =
          TRY(with_context(item_.name, file_->read(room.first(std::min<Bytes>(room.size(), file_left_)))));
      file_left_ -= moved.size;
      filled += moved.size;
      if (moved.closed && file_left_ > 0)
        return fail(ErrorKind::io_failed, "cannot copy {}: it shrank meanwhile", item_.name);
    } else if (!TRY(advance())) {
      return Moved{filled, true};
    }
  }
  return Moved{filled};
}

}  // namespace stockade
