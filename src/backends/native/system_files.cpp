// The host's files outside /usr that a box needs. system_files.txt lists them.
#include "backends/native/mount_layout.h"

#include <fnmatch.h>

#include <filesystem>
#include <map>

#include "base/file.h"
#include "base/path.h"
#include "box/shared_folder.h"
#include "embedded/backends_native.h"

namespace stockade::native {
namespace {

class PatternSearch {
 public:
  // Folder by folder, so that nothing is reached through one that is closed.
  Words find(std::string_view pattern) {
    Words found{"/"};
    for (const std::string_view part : split(pattern, '/')) {
      const std::string wanted(part);
      for (const std::string& folder : std::exchange(found, {})) {
        for (const std::string& name : entries_of(folder)) {
          if (name[0] != wanted[0] && wanted[0] != '*') continue;
          if (fnmatch(wanted.c_str(), name.c_str(), 0) == 0 && is_public(path_from(folder, name)))
            found.push_back(path_from(folder, name));
        }
      }
    }
    return found;
  }

  bool is_public(const std::string& path) {
    const auto [known, is_new] = public_.try_emplace(path);
    if (const auto status = is_new ? lstat_at(path) : std::nullopt)
      known->second = is_open_to_all(*status, false);
    return known->second;
  }

 private:
  const Words& entries_of(const std::string& folder) {
    const auto [known, is_new] = entries_.try_emplace(folder);
    if (is_new) known->second = list_folder(open_folder(folder).value_or(Fd()).get()).value_or(Words());
    return known->second;
  }

  std::map<std::string, Words> entries_;
  std::map<std::string, bool> public_;
};

// Most entries are links, which this walk knows without a system call for each.
void add_closed_entries(const std::string& folder, PatternSearch& search, Words& closed) {
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator walk(folder, error), end; walk != end;
       walk.increment(error)) {
    if (walk->is_symlink(error) || search.is_public(walk->path())) continue;
    closed.push_back(walk->path());
    walk.disable_recursion_pending();
  }
}

}  // namespace

SystemFiles find_system_files(bool box_is_caller) {
  PatternSearch search;
  SystemFiles files;
  for (const std::string_view line : split(embedded::system_files_txt, '\n')) {
    if (!line.starts_with('#')) std::ranges::move(search.find(line), std::back_inserter(files.shown));
  }
  for (const std::string& path : files.shown) {
    if (box_is_caller && is_within(path, "/etc")) add_closed_entries(path, search, files.closed);
  }
  return files;
}

}  // namespace stockade::native
