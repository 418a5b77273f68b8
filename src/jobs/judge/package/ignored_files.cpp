// Files that would change a verdict in some judge, and that Stockade would not read. A problem that has one
// is refused, since judging it without them would give wrong results.
#include "jobs/judge/package/case_files.h"

#include "base/file.h"
#include "base/path.h"
#include "jobs/judge/package/case_names.h"

namespace stockade::judge {
namespace {

struct ForeignFile {
  std::string_view name;
  std::string_view what;
  bool even_in_package = false;
};

constexpr auto foreign_files = std::to_array<ForeignFile>({
    {"problem.yml", "a package's settings, which must be named problem.yaml", true},
    {"problem.yaml.txt", "a package's settings, which must be named problem.yaml", true},
    {"testdata.yml", "a group's settings, which must be named testdata.yaml", true},
    {"test_group.yml", "a group's settings, which must be named test_group.yaml", true},
    {"problem.yaml", "the settings of a package, whose own folder must be named as the problem"},
    {"testdata.yaml", "the settings of a group in a package, whose own folder must be named as the problem"},
    {"test_group.yaml",
     "the settings of a group in a package, whose own folder must be named as the problem"},
    {"contest.yaml", "a contest's settings; name one problem's folder"},
    {"problems.yaml", "a contest's list of problems; name one problem's folder"},
    {"config.yaml", "Hydro's settings, whose own folder must be named as the problem"},
    {"config.yml", "Hydro's settings, whose own folder must be named as the problem"},
    {"init.yml", "DMOJ's settings"},
    {"init.yaml", "DMOJ's settings"},
    {"problem.xml", "Polygon's settings, whose own folder must be named as the problem"},
    {"problem.conf", "UOJ's settings"},
    {"problem.json", "another judge's settings"},
    {"data.yml", "SYZOJ's settings"},
    {"task.yaml", "CMS's settings"},
});

bool is_checker(const std::string& name) {
  constexpr auto stems = names("check", "chk", "spj", "grader", "scorer", "validator", "compare",
                               "comparator", "output_validator", "output_validators");
  const std::string_view stem = without_extension(name);
  const bool says_so = stem.ends_with("checker") || stem.ends_with("interactor");
  return (says_so || contains(stems, stem)) && !parse_case_file_name(name);
}

Failure refusal(const std::string& path, std::string_view what) {
  return fail(ErrorKind::unsupported, "{} would be ignored. It looks like {}", path, what)
      .advise("Put what it says in a Kattis/ICPC package, or remove it if it has no bearing on verdicts.");
}

}  // namespace

Result<void> refuse_foreign_files(const std::string& folder, bool is_in_package) {
  for (const std::string& entry : TRY(entries_in(folder))) {
    const std::string name = lowercase(entry);
    const auto* known = std::ranges::find(foreign_files, name, &ForeignFile::name);
    if (known != foreign_files.end() && (!is_in_package || known->even_in_package))
      return refusal(path_from(folder, entry), known->what);
    if (!is_checker(name)) continue;
    // The top of a package and of its data often hold its authors' scripts.
    const bool holds_scripts =
        is_in_package && (base_name(folder) == "data" || TRY(checked_lstat(folder + "/problem.yaml")));
    const bool is_read =
        name.starts_with("output_validator") && TRY(checked_is_folder(folder + "/data/secret"));
    const bool is_about_a_case =
        is_in_package && TRY(checked_lstat(path_from(folder, entry.substr(0, entry.rfind('.')) + ".in")));
    if (!holds_scripts && !is_read && !is_about_a_case) return refusal(path_from(folder, entry), "a checker");
  }
  return {};
}

Result<void> refuse_part_of_package(const std::string& folder) {
  for (std::string data = folder; data != "/"; data = parent_of(data)) {
    if (base_name(data) != "data") continue;
    for (const char* name : {"problem.yaml", "problem.yml", "domjudge-problem.ini", ".timelimit"}) {
      if (const std::string path = path_from(parent_of(data), name); TRY(checked_lstat(path)))
        return invalid("{} is a part of a package, whose {} would be ignored", folder, path)
            .advise("Name {} as the problem.", parent_of(data));
    }
  }
  return {};
}

}  // namespace stockade::judge
