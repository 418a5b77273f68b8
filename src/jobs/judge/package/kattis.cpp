#include "jobs/judge/package/kattis.h"

#include "base/file.h"
#include "jobs/judge/package/case_files.h"
#include "jobs/judge/package/metadata.h"

namespace stockade::judge {
namespace {

// A validator or a grader that brings its own `build` and `run`.
const Language& scripted() {
  static const Language language{
      .name = "script",
      .title = "a validator's scripts",
      .compile = {"sh", "-ec", "if [ -f build ]; then chmod +x build; ./build; fi; chmod +x run"},
      .run = {"{program}/run"}};
  return language;
}

Result<Sources> read_validator(const Package& package, const std::string& path, const Catalog& catalog) {
  std::vector<File> files = TRY(read_program(package, path));
  bool has_scripts = false;
  for (File& file : files) {
    if (file.name != "build" && file.name != "run") continue;
    has_scripts = true;
    if (!mentions(file.content, '\0')) file.content = normalize_text(file.content);
  }
  if (has_scripts) return Sources{.language = &scripted(), .files = std::move(files)};
  const Language* language = TRY(detect_language(files, catalog));
  Sources sources = normalize_sources(*language, std::move(files));
  TRY(choose_entry(sources));
  return sources;
}

// Without the templates that tools leave there for an author to fill in, and without notes.
Result<Words> programs_in(const std::string& folder) {
  Words entries = TRY(entries_in(folder));
  std::erase_if(entries, [](const std::string& name) {
    return name.ends_with(".template") || lowercase(name).starts_with("readme");
  });
  return entries;
}

// The path of the one program, or "".
Result<std::string> find_validator(const Package& package) {
  if (const Words entries = TRY(programs_in(package / "output_validator")); !entries.empty()) {
    const std::string only = package / ("output_validator/" + entries.front());
    return entries.size() == 1 && TRY(checked_is_folder(only)) ? only : package / "output_validator";
  }
  const Words entries = TRY(programs_in(package / "output_validators"));
  if (entries.size() > 1)
    return unsupported("more than one program in output_validators ({})", join(entries, ", "));
  return entries.empty() ? "" : package / ("output_validators/" + entries.front());
}

Result<void> read_checker_of(Package& package, const Validation& validation, const Catalog& catalog) {
  Problem& problem = package.problem;
  const std::string path = TRY(find_validator(package));
  if (path.empty()) {
    for (const std::string& entry : TRY(entries_in(package.folder))) {
      const bool is_misspelt = entry.starts_with("out") && !entry.starts_with("output_validator") &&
                               closest(entry, names("output_validator"));
      const std::string_view stem = std::string_view(entry).substr(0, entry.find('.'));
      const bool is_misplaced = stem != entry && !validation.custom.has_value() &&
                                contains(names("checker", "interactor", "output_validator"), stem);
      if (is_misplaced || ((is_misspelt || entry == "checker") && TRY(checked_is_folder(package / entry))))
        return invalid("{} would be ignored", package / entry)
            .advise("Put a checker in a folder named output_validator.");
    }
    if (validation.custom == true || problem.as<Interactive>() != nullptr || problem.passes > 1)
      return invalid("{} needs an output validator, and has none", package.folder);
    return {};
  }
  if (validation.custom == false)
    return invalid("{} is an output validator, but problem.yaml lacks `validation: custom`", path);
  problem.checker = TRY(with_context("the output validator", read_validator(package, path, catalog)));
  return {};
}

// It is read only if a group asks for it.
Result<void> read_grader_of(Package& package, const Catalog& catalog) {
  const auto asks = [](const auto& self, const Group& group) -> bool {
    return group.rules.grader_flags ||
           std::ranges::any_of(group.members, [&](const Group& member) { return self(self, member); });
  };
  if (!asks(asks, package.problem.root)) return {};
  const Words entries = TRY(programs_in(package / "graders"));
  if (entries.empty()) return invalid("{} has `grading: custom`, and no program in graders", package.folder);
  if (entries.size() > 1) return unsupported("more than one program in graders ({})", join(entries, ", "));
  package.problem.grader = TRY(
      with_context("the grader", read_validator(package, package / ("graders/" + entries.front()), catalog)));
  return {};
}

}  // namespace

Result<void> read_kattis_package(Package& package, const Catalog& catalog) {
  TRY(refuse_foreign_files(package.folder, TRY(checked_lstat(package / "problem.yaml")).has_value()));
  const Validation validation = TRY(read_metadata(package));
  if (!TRY(entries_in(package / "static_validator")).empty()) return unsupported("static_validator");
  TRY(read_checker_of(package, validation, catalog));
  TRY(read_domjudge_files(package));
  for (const std::string& code : TRY(entries_in(package / "include"))) {
    const std::string folder = package / ("include/" + code);
    if (!TRY(entries_in(folder)).empty()) package.problem.includes[code] = TRY(read_program(package, folder));
  }
  TRY(read_test_data(package, validation));
  return read_grader_of(package, catalog);
}

}  // namespace stockade::judge
