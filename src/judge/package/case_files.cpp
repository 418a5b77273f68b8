#include "judge/package/case_files.h"

#include <cstring>

#include "base/file.h"
#include "base/path.h"

namespace stockade {
namespace {

Result<CaseData> data_file(Package& package, const std::string& path) {
  const std::string real = TRY(real_path(path));
  const auto status = look_at(real);
  if (!status || !S_ISREG(status->st_mode)) return invalid("{} is not a plain file", path);
  TRY(open_file(real, O_RDONLY));
  if (package.is_plain || !is_within(real, package.folder)) package.problem.secrets.push_back(real);
  return CaseData::of_file(real, static_cast<Bytes>(status->st_size));
}

// By stem, and then by extension in lower case.
using Families = std::map<std::string, std::map<std::string, std::string>>;

Result<std::optional<Case>> case_of(Package& package, const std::string& folder, const std::string& stem,
                                    const Families::mapped_type& files) {
  if (!files.contains(".in")) {
    if (files.contains(".ans")) return invalid("{} has no {}.in", files.at(".ans"), stem);
    return std::nullopt;
  }
  const auto answer = files.find(package.is_plain && !files.contains(".ans") ? ".out" : ".ans");
  if (answer == files.end())
    return invalid("{} has no {}.ans{}", files.at(".in"), stem, package.is_plain ? " or .out" : "");
  Case found{.input = TRY(data_file(package, files.at(".in"))),
             .answer = TRY(data_file(package, answer->second))};
  if (const std::string beside = path_from(folder, stem + ".files"); is_folder(beside)) found.files = beside;
  return found;
}

Result<void> add_plain(Package& package, const std::string& prefix) {
  for (FolderEntry& entry : TRY(entries_of_data(package, package / prefix, prefix))) {
    if (entry.found) {
      package.problem.add(package.problem.root, std::move(*entry.found));
    } else {
      TRY(add_plain(package, prefix + entry.name + '/'));
    }
  }
  return {};
}

}  // namespace

Result<std::vector<FolderEntry>> entries_of_data(Package& package, const std::string& folder,
                                                 const std::string& prefix) {
  constexpr ptrdiff_t deepest_folder = 16;
  if (std::ranges::count(prefix, '/') > deepest_folder)
    return invalid("{} is nested too deeply; is there a loop of links?", folder);
  std::vector<FolderEntry> entries;
  Families families;
  for (const std::string& name : TRY(entries_in(folder))) {
    const std::string_view extension = extension_of(name);
    if (!is_folder(path_from(folder, name))) {
      families[name.substr(0, name.size() - extension.size())][lowercase(extension)] =
          path_from(folder, name);
    } else if (extension != ".files") {
      entries.push_back({name});
    }
  }
  for (const auto& [stem, files] : families) {
    auto found = TRY(case_of(package, folder, stem, files));
    if (!found) continue;
    found->name = prefix + stem;
    entries.push_back({stem, std::move(found)});
  }
  std::ranges::sort(entries, [&](const FolderEntry& left, const FolderEntry& right) {
    return package.is_plain ? strverscmp(left.name.c_str(), right.name.c_str()) < 0 : left.name < right.name;
  });
  return entries;
}

Result<void> read_plain_folder(Package& package) {
  package.is_plain = true;
  return add_plain(package, "");
}

}  // namespace stockade
