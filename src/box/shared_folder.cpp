#include "box/shared_folder.h"

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"

namespace stockade {

Result<void> check_no_setuid(const std::string& source) {
  const auto check = [](const struct stat& status, const std::string& path) -> Result<void> {
    const bool raises = (status.st_mode & S_ISUID) != 0 || (~status.st_mode & (S_ISGID | S_IXGRP)) == 0;
    if (!S_ISREG(status.st_mode) || !raises) return {};
    return invalid("rw: the program could rewrite {}, which is setuid or setgid", path)
        .advise("Clear the bit, or share a folder without that file.");
  };
  if (const auto top = lstat_at(source)) TRY(check(*top, source));
  const Fd folder = open_folder(source).value_or(Fd());
  TreeWalk walk(folder.get());
  while (const auto entry = walk.next())
    TRY(check(entry->status, path_from(source, walk.prefix() + entry->name)));
  return {};
}

bool is_open_to_all(const struct stat& status, bool writable) {
  const mode_t needed = S_IROTH | (S_ISDIR(status.st_mode) ? S_IXOTH : 0U) | (writable ? S_IWOTH : 0U);
  return (status.st_mode & needed) == needed;
}

}  // namespace stockade
