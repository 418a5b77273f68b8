// A package's data folder: its groups, and how each is checked and scored.
#include "jobs/judge/package/metadata.h"

#include "base/file.h"
#include "base/path.h"
#include "jobs/judge/package/case_files.h"
#include "jobs/judge/package/group_settings.h"

namespace stockade::judge {
namespace {

Result<Comparison> comparison_for(const Words& flags) {
  constexpr auto known = names("case_sensitive", "space_change_sensitive", "float_tolerance",
                               "float_absolute_tolerance", "float_relative_tolerance");
  Comparison comparison{.case_sensitive = false};
  for (size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    if (!contains(known, flag)) return unknown("flag of the default validator", flag, known);
    comparison.case_sensitive |= flag == "case_sensitive";
    comparison.exact_spacing |= flag == "space_change_sensitive";
    if (!flag.starts_with("float_")) continue;
    const auto tolerance = ++i < flags.size() ? parse_decimal(flags[i]) : std::nullopt;
    if (!tolerance || *tolerance < 0) return invalid("{} needs a number after it", flag);
    if (flag != "float_relative_tolerance") comparison.absolute_tolerance = tolerance;
    if (flag != "float_absolute_tolerance") comparison.relative_tolerance = tolerance;
  }
  return comparison;
}

class DataReader {
 public:
  DataReader(Package& package, const Validation& validation, bool legacy)
      : package_(&package), problem_(&package.problem), validation_(&validation), legacy_(legacy) {}

  Result<void> read_group(Group& group, GroupSettings settings) {
    const std::string file = path_from(folder_of(group.name), settings_file(legacy_));
    const Json document = TRY(load_yaml(file, package_->constants));
    TRY(with_context(file, legacy_ ? read_legacy_settings(document, *problem_, settings)
                                   : read_group_settings(document, *problem_, group.name, settings)));
    if (!has_samples_) std::erase(settings.rules.needs, "sample");  // with no samples, none can fail
    group.rules = settings.rules;
    group.rules.scores_only_if_accepted = legacy_ && group.name.empty();
    for (const std::string& needed : group.rules.needs) {
      if (!contains(finished_, needed))
        return invalid("{}: require_pass: '{}' is not an earlier pass-fail group", file, needed);
    }
    settings.rules.max_points.reset();
    settings.rules.ignore_sample = false;
    TRY(read_members(group, group.name, settings));
    if (!legacy_ && problem_->scoring) TRY(with_context(file, share_points(group)));
    has_samples_ |= group.name == "sample" && !group.members.empty();
    if (group.rules.aggregate == Aggregate::pass_fail || group.name == "sample")
      finished_.push_back(group.name);
    return {};
  }

 private:
  std::string folder_of(const std::string& name) const { return normal_path(*package_ / ("data/" + name)); }

  Result<void> read_members(Group& group, const std::string& place, const GroupSettings& settings) {
    const std::string prefix = place.empty() ? "" : place + '/';
    if (const std::string other = path_from(folder_of(place), settings_file(!legacy_));
        TRY(checked_lstat(other)))
      return unsupported("{}, in a package that is read by its {} files,", other, settings_file(legacy_));
    for (FolderEntry& entry : TRY(entries_of_data(*package_, folder_of(place), prefix))) {
      const std::string name = prefix + entry.name;
      if (entry.found) {
        TRY(add_case(group, std::move(*entry.found), settings));
      } else if (place.empty() && entry.name != "sample" && entry.name != "secret") {
        if (!mentions(entry.name, "valid_"))
          return unsupported("the folder {}, beside sample and secret,", folder_of(name));
      } else if (legacy_ || place.empty() ||
                 TRY(checked_lstat(path_from(folder_of(name), settings_file(false))))) {
        Group inner{.name = name};
        TRY(read_group(inner, settings));
        if (!inner.members.empty()) group.members.push_back(std::move(inner));
      } else {
        TRY(read_members(group, name, settings));
      }
    }
    return {};
  }

  Result<void> add_case(Group& group, Case added, GroupSettings settings) {
    const std::string file = folder_of(added.name) + ".yaml";
    if (!package_->is_legacy) TRY(with_context(file, read_case_settings(TRY(load_yaml(file)), settings)));
    Words flags = validation_->flags;
    flags.insert(flags.end(), settings.checker_arguments.begin(), settings.checker_arguments.end());
    if (!problem_->checker) added.comparison = TRY(with_context(added.name, comparison_for(flags)));
    added.checker_arguments = std::move(flags);
    added.arguments = settings.arguments;
    if (legacy_ && problem_->scoring) {
      added.points = settings.points;
      added.points_if_failed = settings.points_if_failed;
      const bool may_score = validation_->gives_scores || (!package_->is_legacy && problem_->checker);
      added.score_file = may_score ? ScoreFile::optional : ScoreFile::forbidden;
    }
    problem_->add(group, std::move(added));
    return {};
  }

  // In the newer format, a case's points follow from its group's.
  Result<void> share_points(const Group& group) {
    const auto is_case = [](const Group& member) { return member.only_case.has_value(); };
    const auto cases = std::ranges::count_if(group.members, is_case);
    const GroupRules& rules = group.rules;
    if (cases > 0 && cases < std::ssize(group.members))
      return invalid("a group holds either cases or groups, and this has both");
    for (const Group& member : group.members) {
      if (!member.only_case) {
        if (rules.max_points && !member.rules.max_points)
          return invalid("max_score: {} needs one too", member.name);
        continue;
      }
      Case& each = problem_->cases.at(*member.only_case);
      each.points = 0;
      if (group.name == "sample") continue;
      each.score_file = rules.max_points ? ScoreFile::bounded : ScoreFile::required;
      if (rules.aggregate == Aggregate::pass_fail) each.score_file = ScoreFile::forbidden;
      if (each.score_file == ScoreFile::required && !problem_->checker)
        return invalid("max_score: with none, the scores must come from an output validator");
      if (each.score_file == ScoreFile::bounded)
        each.points =
            rules.max_points.value_or(0) / static_cast<double>(rules.aggregate == Aggregate::sum ? cases : 1);
    }
    return {};
  }

  Package* package_;
  Problem* problem_;
  const Validation* validation_;
  bool legacy_;
  Words finished_;
  bool has_samples_ = false;
};

Result<bool> has_legacy_settings(const Package& package) {
  Words folders{"data", "data/sample", "data/secret"};
  for (const std::string& name : TRY(entries_in(package / "data/secret")))
    folders.push_back("data/secret/" + name);
  for (const std::string& folder : folders) {
    if (TRY(checked_lstat(path_from(package / folder, settings_file(true))))) return true;
  }
  return false;
}

}  // namespace

Result<void> read_test_data(Package& package, const Validation& validation) {
  // Packages of the draft version often kept the older files.
  const bool legacy = package.is_legacy || TRY(has_legacy_settings(package));
  // Where no points depend on it, every case is run unless the package says otherwise.
  const GroupSettings defaults{.rules = {.stop_on_failure = legacy && package.problem.scoring}};
  return DataReader(package, validation, legacy).read_group(package.problem.root, defaults);
}

}  // namespace stockade::judge
