#include "sandbox/privileged/launcher/temporary_chown.h"

#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"

namespace stockade::sandbox {
namespace {

constexpr uint32_t unchanged = -1U;

Result<void> change_owner(const TreeWalk::Entry& entry, uint32_t user, uint32_t group) {
  if (user == unchanged && group == unchanged) return {};
  const int changed =
      fchownat(entry.folder, entry.name.c_str(), user, group, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH);
  if (changed != 0 && errno != ENOENT) TRY(sys(changed, "change the owner of its entry '{}'", entry.name));
  return {};
}

}  // namespace

Result<TemporaryChown> TemporaryChown::draft(const std::string& path, const UserIds& box) {
  const auto status = TRY(stat_of(path));
  return from_record(str("{} {} {} {} {}", status.st_uid, status.st_gid, box.uid, box.gid, path));
}

std::string TemporaryChown::record() const {
  return str("{} {} {} {} {}", owner_, group_, box_.uid, box_.gid, path_);
}

Result<TemporaryChown> TemporaryChown::from_record(std::string_view record) {
  const size_t path = record.find('/');
  const auto numbers = split(record.substr(0, path), ' ');
  if (path == std::string_view::npos || numbers.size() != 4)
    return fail(ErrorKind::io_failed, "the record of a changed owner is damaged");
  const auto id = [&](size_t i) { return static_cast<uint32_t>(to_number(numbers[i]).value_or(unchanged)); };
  TemporaryChown chown;
  chown.path_ = record.substr(path);
  chown.top_ = TRY(open_file(chown.path_, O_PATH | O_NOFOLLOW));
  chown.owner_ = id(0);
  chown.group_ = id(1);
  chown.box_ = {.uid = id(2), .gid = id(3)};
  return chown;
}

template <class Visit>
Result<void> TemporaryChown::for_each_entry(Visit visit) const {
  TreeWalk::Entry top{.folder = top_.get()};
  TRY(sys(fstat(top.folder, &top.status), "look at {}", path_));
  TRY(with_context(path_, visit(top)));
  TreeWalk walk(top.folder);
  while (const auto entry = walk.next()) {
    if (!entry->leaving) TRY(with_context(path_, visit(*entry)));
  }
  return {};
}

Result<void> TemporaryChown::apply(Owner rule) const {
  const auto top = lstat_at("", top_.get());
  if (rule == Owner::box && top && (top->st_mode & S_IWOTH) != 0) return {};
  return for_each_entry([&](const TreeWalk::Entry& entry) {
    // A change of owner would clear these bits for good.
    const bool special = S_ISREG(entry.status.st_mode) && (entry.status.st_mode & (S_ISUID | S_ISGID)) != 0;
    return change_owner(entry, entry.status.st_uid == owner_ && !special ? box_.uid : unchanged, unchanged);
  });
}

Result<void> TemporaryChown::undo() const {
  return for_each_entry([&](const TreeWalk::Entry& entry) {
    return change_owner(entry, entry.status.st_uid == box_.uid ? owner_ : unchanged,
                        entry.status.st_gid == box_.gid ? group_ : unchanged);
  });
}

}  // namespace stockade::sandbox
