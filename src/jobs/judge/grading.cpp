#include "jobs/judge/grading.h"

#include <cmath>
#include <numeric>

namespace stockade::judge {
namespace {

double combine(Aggregate aggregate, const std::vector<double>& points) {
  if (points.empty()) return 0;
  if (aggregate == Aggregate::min) return std::ranges::min(points);
  if (aggregate == Aggregate::max) return std::ranges::max(points);
  const auto sum = static_cast<double>(std::accumulate(points.begin(), points.end(), 0.0L));
  return aggregate == Aggregate::avg ? sum / static_cast<double>(points.size()) : sum;
}

// Rounds, so that three thirds of a hundred add up to a hundred.
double round_points(double points) {
  return std::abs(points) < 1e6 ? std::round(points * 1e9) / 1e9 : points;
}

bool counts(const Group& member, const GroupRules& rules) {
  return !rules.ignore_sample || member.name != "sample";
}

// Infinite where a checker or a grader may give any score.
double best_of(const Problem& problem, const Group& group) {
  if (group.only_case) {
    const Case& only = problem.cases.at(*group.only_case);
    const bool unbounded = only.score_file == ScoreFile::optional || only.score_file == ScoreFile::required;
    return unbounded ? HUGE_VAL : only.points;
  }
  if (group.rules.max_points) return *group.rules.max_points;
  if (group.rules.grader_flags) return HUGE_VAL;
  std::vector<double> points;
  for (const Group& member : group.members) {
    if (counts(member, group.rules)) points.push_back(best_of(problem, member));
  }
  return combine(group.rules.aggregate, points);
}

GroupResult unrun(const Problem& problem, const Group& group) {
  const double best = best_of(problem, group);
  return {.name = group.name,
          .max_points = std::isfinite(best) ? std::optional(round_points(best)) : std::nullopt};
}

void list_groups(const Problem& problem, const Group& group, std::vector<GroupResult>& results) {
  for (const Group& member : group.members) {
    if (member.only_case) continue;
    results.push_back(unrun(problem, member));
    list_groups(problem, member, results);
  }
}

// Whether the members that follow this one can no longer change the group's points.
bool decides(const GroupRules& rules, const GroupResult& member, const GroupResult& group) {
  if (rules.aggregate == Aggregate::min) return member.points <= 0 && member.verdict != Verdict::accepted;
  return rules.aggregate == Aggregate::max && group.max_points && member.points >= *group.max_points;
}

// By the rules that need no program.
void combine_members(const GroupRules& rules, std::span<const GroupResult> members, GroupResult& result) {
  std::vector<double> points;
  bool any_accepted = false;
  result.verdict = Verdict::accepted;
  for (const GroupResult& member : members) {
    points.push_back(member.points);
    any_accepted |= member.verdict == Verdict::accepted;
    if (result.verdict == Verdict::accepted) result.verdict = member.verdict;
  }
  const double all_or_nothing = result.verdict == Verdict::accepted ? rules.max_points.value_or(0) : 0;
  result.points = round_points(rules.aggregate == Aggregate::pass_fail ? all_or_nothing
                                                                       : combine(rules.aggregate, points));
  if (rules.always_accept || (rules.accept_if_any && any_accepted)) result.verdict = Verdict::accepted;
}

class Grader {
 public:
  Grader(const Problem& problem, bool stop_on_failure, const RunCase& run, const RunGrader& run_grader,
         Report& report)
      : problem_(&problem),
        stop_on_failure_(stop_on_failure),
        run_(&run),
        run_grader_(&run_grader),
        report_(&report) {}

  Result<GroupResult> grade(const Group& group) {
    if (group.only_case) return grade_case(*group.only_case);
    GroupResult result = unrun(*problem_, group);
    const auto was_accepted = [&](const std::string& name) { return contains(accepted_, name); };
    if (!std::ranges::all_of(group.rules.needs, was_accepted)) return result;

    TRY(grade_members(group, result));
    if (result.max_points && result.points > *result.max_points + (1e-9 * std::abs(*result.max_points)))
      return fail(ErrorKind::checker_failed, "the group '{}' scored {}, above its maximum of {}", group.name,
                  result.points, *result.max_points)
          .advise("Fix the package's scores, and judge again.");
    if (result.verdict == Verdict::accepted) accepted_.push_back(group.name);
    const auto listed = std::ranges::find(report_->groups, group.name, &GroupResult::name);
    if (listed != report_->groups.end()) *listed = result;
    return result;
  }

 private:
  Result<GroupResult> grade_case(size_t number) {
    (*run_)(number);
    const CaseResult& result = report_->cases.at(number);
    if (result.error) return with_context<GroupResult>("case " + result.name, Failure(*result.error));
    stopped_ = stop_on_failure_ && result.failed();
    return GroupResult{.verdict = result.verdict, .points = result.points};
  }

  Result<void> grade_members(const Group& group, GroupResult& result) {
    const GroupRules& rules = group.rules;
    std::vector<GroupResult> parts;
    for (const Group& member : group.members) {
      const GroupResult part = stopped_ ? GroupResult() : TRY(grade(member));
      if (!counts(member, rules)) continue;
      parts.push_back(part);
      if (part.verdict != Verdict::accepted && rules.stop_on_failure) break;
      if (rules.stop_when_decided && decides(rules, part, result)) break;
    }
    if (rules.grader_flags) {
      const GroupResult graded = TRY(with_context(str("group '{}'", group.name.empty() ? "data" : group.name),
                                                  (*run_grader_)(*rules.grader_flags, parts)));
      result.verdict = graded.verdict;
      result.points = graded.points;
    } else {
      combine_members(rules, parts, result);
    }
    if (rules.scores_only_if_accepted && result.verdict != Verdict::accepted) result.points = 0;
    return {};
  }

  const Problem* problem_;
  bool stop_on_failure_;
  const RunCase* run_;
  const RunGrader* run_grader_;
  Report* report_;
  bool stopped_ = false;
  Words accepted_;
};

}  // namespace

void grade_as_nothing(const Problem& problem, Report& report) {
  report.score = 0;
  if (!problem.scoring) return;
  report.total = unrun(problem, problem.root);
  list_groups(problem, problem.root, report.groups);
}

Result<void> grade(const Problem& problem, bool stop_on_failure, const RunCase& run,
                   const RunGrader& run_grader, Report& report) {
  grade_as_nothing(problem, report);
  const GroupResult total =
      TRY(Grader(problem, stop_on_failure, run, run_grader, report).grade(problem.root));
  const auto failed = std::ranges::find_if(report.cases, &CaseResult::failed);
  const bool passed =
      failed == report.cases.end() || (!problem.scoring && total.verdict == Verdict::accepted);
  report.verdict = passed ? Verdict::accepted : failed->verdict;
  if (!passed)
    report.message = str("case {}{}{}", failed->name, failed->message.empty() ? "" : ": ", failed->message);

  const auto accepted = std::ranges::count(report.cases, Verdict::accepted, &CaseResult::verdict);
  report.score = passed ? 1 : static_cast<double>(accepted) / static_cast<double>(report.cases.size());
  if (passed && is_scored(total.verdict) && total.verdict != Verdict::accepted) {
    report.verdict = total.verdict;
    report.message = "every case passed, and the package's grader refused the whole";
    report.score = 0;
  }
  if (!problem.scoring) return {};
  report.total = total;
  if (total.max_points && *total.max_points > 0)
    report.score = std::clamp(total.points / *total.max_points, 0.0, 1.0);
  return {};
}

}  // namespace stockade::judge
