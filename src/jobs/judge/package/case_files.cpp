#include "jobs/judge/package/case_files.h"

#include <cstring>
#include <set>

#include "base/file.h"
#include "base/path.h"
#include "jobs/judge/package/case_names.h"
#include "jobs/judge/package/metadata.h"

namespace stockade::judge {
namespace {

// The files of one folder that have a part in a case, by the case's name.
class CaseFiles {
 public:
  explicit CaseFiles(Package& package) : package_(&package) {}

  // `role` is that of its folder, if that has one.
  Result<void> add(const std::string& path, std::optional<CaseRole> role = std::nullopt) {
    const std::string file = base_name(path);
    auto parsed = parse_case_file_name(file);
    if (!parsed && (role || is_bare_number(file)))
      parsed = {std::string(without_data_extension(file)), role.value_or(CaseRole::input)};
    if (!parsed) {
      if (!number_in(file).empty() && may_hold_data(file))
        unread_[std::string(number_in(file))].push_back(path);
      return {};
    }
    if (file == "a.out" && !cases_.contains("a")) return {};  // a compiler's output, since a.in comes first
    const std::string extension = lowercase(extension_of(file));
    if (!package_->has_free_names() && extension == ".out")
      return {};  // what a sample shows in the statement
    if (!package_->has_free_names() && extension != ".in" && extension != ".ans")
      return invalid("{} looks like a case's file, but in a package those are NAME.in and NAME.ans", path);
    Files& files = cases_[parsed->name];
    (role.value_or(parsed->role) == CaseRole::input ? files.inputs : files.answers).push_back(path);
    return {};
  }

  Result<void> move_to(std::vector<FolderEntry>& entries, const std::string& folder,
                       const std::string& prefix) {
    TRY(refuse_unread_pairs());
    for (auto& [stem, files] : cases_) {
      // Beside an answer, NAME.out is most likely what some program wrote.
      const auto has = [](const char* extension) {
        return [extension](const std::string& path) { return lowercase(extension_of(path)) == extension; };
      };
      if (std::ranges::any_of(files.answers, has(".ans"))) std::erase_if(files.answers, has(".out"));
      TRY(check_is_pair(stem, files));
      const std::string name = stem.empty() ? base_name(files.inputs.front()) : stem;
      Case found{.name = prefix + name,
                 .input = TRY(data_file(*package_, files.inputs.front())),
                 .answer = TRY(data_file(*package_, files.answers.front()))};
      if (const std::string beside = path_from(folder, name + ".files"); TRY(checked_is_folder(beside)))
        found.files = beside;
      entries.push_back({name, std::move(found)});
    }
    return {};
  }

 private:
  struct Files {
    Words inputs;
    Words answers;
  };

  Result<void> refuse_unread_pairs() {
    for (const auto& [stem, files] : cases_) unread_.erase(std::string(number_in(stem)));
    for (const auto& [number, paths] : unread_) {
      if (paths.size() > 1)
        return invalid(
            "{} and {} look like a case; make them plain files named {}.in and {}.ans, or remove them",
            paths[0], paths[1], number, number);
    }
    return {};
  }

  Result<void> check_is_pair(const std::string& stem, const Files& files) const {
    const auto& [inputs, answers] = files;
    if (inputs.empty()) return invalid("{} has no {}.in", answers.front(), stem);
    if (answers.empty())
      return invalid("{} has no {}.ans{}", inputs.front(), stem,
                     package_->has_free_names() ? " or .out" : "");
    if (const Words& several = inputs.size() > 1 ? inputs : answers; several.size() > 1)
      return invalid("{} and {} have the same part in the case '{}'; rename one", several[0], several[1],
                     stem);
    return {};
  }

  Package* package_;
  std::map<std::string, Files> cases_;
  std::map<std::string, Words> unread_;  // by the number in their names
};

// For the top of a package's data, which often has generators with names such as gen2.
bool is_misplaced_case(const std::string& name) {
  if (name.ends_with(".in") || name.ends_with(".ans")) return true;
  return !number_in(name).empty() &&
         (!extension_of(name).empty() || is_bare_number(name) || parse_case_file_name(name));
}

// Whether it has both input/ and output/, or the like, with a case's two files apart.
Result<bool> splits_by_role(const std::string& folder, const Words& names) {
  std::set<CaseRole> roles;
  for (const std::string& name : names) {
    const auto role = role_of_folder(name);
    if (!role || !TRY(checked_is_folder(path_from(folder, name)))) continue;
    const Words files = TRY(entries_in(path_from(folder, name)));
    const auto has = [&](const char* extension) {
      return std::ranges::any_of(files, [&](const std::string& file) { return file.ends_with(extension); });
    };
    if (!has(".in") || !has(".ans")) roles.insert(*role);
  }
  return roles.contains(CaseRole::input) && roles.contains(CaseRole::answer);
}

Result<void> add_plain(Package& package, const std::string& prefix) {
  for (FolderEntry& entry : TRY(entries_of_data(package, package / prefix, prefix))) {
    if (entry.found) {
      package.problem.add(package.problem.root, std::move(*entry.found));
    } else {
      for (const char* name : {".timelimit", "domjudge-problem.ini"}) {
        if (const std::string path = package / str("{}{}/{}", prefix, entry.name, name);
            TRY(checked_lstat(path)))
          return invalid("{} would be ignored; name one problem's folder", path);
      }
      TRY(add_plain(package, prefix + entry.name + '/'));
    }
  }
  return {};
}

}  // namespace

Result<CaseData> data_file(Package& package, const std::string& path) {
  const std::string real = TRY(real_path(path));
  const auto status = TRY(checked_lstat(real));
  if (!status || !S_ISREG(status->st_mode)) return invalid("{} is not a plain file", path);
  TRY(open_file(real, O_RDONLY));
  if (package.format == Format::plain || !is_within(real, package.folder))
    package.problem.secrets.push_back(real);
  return CaseData::of_file(real, static_cast<Bytes>(status->st_size));
}

Result<std::vector<FolderEntry>> entries_of_data(Package& package, const std::string& folder,
                                                 const std::string& prefix, const Words& other_files) {
  constexpr ptrdiff_t deepest_folder = 16;
  if (std::ranges::count(prefix, '/') > deepest_folder)
    return invalid("{} is nested too deeply; is there a loop of links?", folder);
  // In Hydro, the settings say which file is the checker, and no other is one.
  if (package.format != Format::hydro) TRY(refuse_foreign_files(folder, package.format != Format::plain));
  Words names = TRY(entries_in(folder));
  std::erase_if(names, [&](const std::string& name) { return contains(other_files, name); });
  const bool is_split = package.has_free_names() && TRY(splits_by_role(folder, names));
  const bool holds_cases =
      package.has_free_names() || !prefix.empty();  // the top of a package's data has scripts
  std::vector<FolderEntry> entries;
  CaseFiles files(package);
  for (const std::string& name : names) {
    const std::string path = path_from(folder, name);
    if (!TRY(checked_is_folder(path))) {
      if (holds_cases || is_misplaced_case(name)) TRY(files.add(path));
    } else if (const auto role = is_split ? role_of_folder(name) : std::nullopt) {
      for (const std::string& inner : TRY(entries_in(path))) TRY(files.add(path_from(path, inner), role));
    } else if (extension_of(name) != ".files") {
      entries.push_back({name});
    }
  }
  TRY(files.move_to(entries, folder, prefix));
  std::ranges::sort(entries, [&](const FolderEntry& left, const FolderEntry& right) {
    return package.has_free_names() ? strverscmp(left.name.c_str(), right.name.c_str()) < 0
                                    : left.name < right.name;
  });
  return entries;
}

Result<void> read_plain_folder(Package& package) {
  TRY(refuse_part_of_package(package.folder));
  TRY(read_domjudge_files(package));
  return add_plain(package, "");
}

}  // namespace stockade::judge
