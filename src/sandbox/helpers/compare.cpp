// How a layer differs from the box that it would be put over. Nothing is written.
#include "sandbox/helpers/helpers.h"

#include <unistd.h>

#include <set>

#include "base/file.h"
#include "base/folder_cursor.h"
#include "base/path.h"
#include "base/process.h"
#include "base/tree.h"

namespace stockade::sandbox {
namespace {

Result<Fd> open_or_absent(Result<Fd> folder) {
  return folder || folder.error().is_host_failure() ? std::move(folder) : Fd();
}

class Comparison : public LayerReader {
 public:
  explicit Comparison(Fd root) : root_(std::move(root)) {
    for (const std::string& path = own_variable("PATH"); const std::string_view folder : split(path, ':'))
      command_folders_.insert(real_path(std::string(folder)).value_or(std::string(folder)));
  }

  Result<void> finish() override {
    TRY(LayerReader::finish());
    return write_all(STDOUT_FILENO, answer_);
  }

 protected:
  Result<void> begin(const LayerEntry& entry) override {
    const Fd parent = TRY(open_or_absent(cursor_.descend(root_.get(), parent_of(entry.path))));
    const std::string name = entry.path == "." ? entry.path : base_name(entry.path);
    const auto old = TRY(checked_lstat(name, parent.get()));
    if (!old) {
      difference_ = hides_command(entry) ? Difference::shadowing : Difference::added;
      return {};
    }
    difference_ = difference_from(*old, entry);
    if (S_ISLNK(old->st_mode) && read_link(name, parent.get()).value_or("") != entry.target)
      difference_ = Difference::modified;
    if (S_ISREG(old->st_mode) && difference_ != Difference::modified)
      file_ = open_file(name, O_RDONLY | O_NOFOLLOW, parent.get()).value_or(Fd());
    if (!S_ISDIR(old->st_mode)) return {};
    return note_removals(TRY(open_or_absent(open_folder(name, parent.get()))).get(), entry);
  }

  Result<void> take_content(Bytes offset, std::string_view bytes) override {
    std::string old(file_ ? bytes.size() : 0, '\0');
    if (file_ && pread(file_.get(), old.data(), old.size(), static_cast<off_t>(offset)) >= 0 && old == bytes)
      return {};
    if (difference_ == Difference::none || difference_ == Difference::touched)
      difference_ = Difference::modified;
    file_.close();
    return {};
  }

  Result<void> end(const LayerEntry& entry) override {
    // Its holes and hard links were not compared.
    if (file_ && entry.stored_size() != entry.size) difference_ = Difference::modified;
    file_.close();
    note(difference_, entry.path);
    return {};
  }

 private:
  void note(Difference difference, const std::string& path) {
    answer_ += static_cast<char>(difference) + path + '\0';
  }

  static Difference difference_from(const struct stat& old, const LayerEntry& entry) {
    const bool has_other_owner =
        geteuid() == 0 && (old.st_uid != entry.owner.uid || old.st_gid != entry.owner.gid);
    if (old.st_mode != entry.mode || has_other_owner ||
        (S_ISREG(entry.mode) && std::cmp_not_equal(old.st_size, entry.size)))
      return Difference::modified;
    return in_nanoseconds(old.st_mtim) == entry.modified && entry.attributes.empty() ? Difference::none
                                                                                     : Difference::touched;
  }

  bool hides_command(const LayerEntry& entry) const {
    const std::string folder = path_from("/", parent_of(entry.path));
    if (!command_folders_.contains(folder) && !folder.ends_with("/.local/bin")) return false;
    return std::ranges::any_of(command_folders_, [&](const std::string& other) {
      return lstat_at(path_from(other, base_name(entry.path))).has_value();
    });
  }

  // The contents of a folder come before the folder.
  Result<void> note_removals(int folder, const LayerEntry& entry) {
    if (S_ISDIR(entry.mode) && !entry.listing) return {};
    const std::string listing = entry.listing.value_or("");
    const auto listed = split(listing, '/');
    const std::set kept(listed.begin(), listed.end());
    TreeWalk walk(folder, TreeWalk::BindMounts::skip);
    while (const auto old = walk.next()) {
      const std::string path = normal_path(path_from(entry.path, walk.prefix() + old->name));
      if (walk.prefix().empty() && kept.contains(old->name)) {
        walk.skip();
      } else if ((old->leaving || !S_ISDIR(old->status.st_mode)) && is_plain_name(path)) {
        note(Difference::removed, path);
      }
    }
    return walk.check_host();
  }

  Fd root_;
  std::set<std::string> command_folders_;
  FolderCursor cursor_;
  Difference difference_ = Difference::none;
  Fd file_;
  std::string answer_;
};

}  // namespace

Result<void> compare_with_layer() {
  Comparison comparison(TRY(open_folder("/")));
  return transfer(*fd_source(Fd(STDIN_FILENO)), comparison);
}

}  // namespace stockade::sandbox
