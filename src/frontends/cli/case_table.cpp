#include "frontends/cli/case_table.h"

#include "formats/encoding.h"

namespace stockade::cli {

CaseTable::CaseTable(Progress& progress, const std::vector<judge::Case>& cases) : progress_(&progress) {
  constexpr size_t widest_name = 40;
  for (const judge::Case& each : cases) name_width_ = std::clamp(each.name.size(), name_width_, widest_name);
}

void CaseTable::add(const judge::CaseResult& result) {
  if (!std::exchange(begun_, true))
    progress_->print_line(
        str("{:<{}}  {:<{}}  {:>8}  {:>7}", "case", name_width_, "verdict", verdict_width, "time", "memory"));
  const Outcome outcome = result.outcome.value_or(Outcome());
  const std::string_view note =
      result.failed() ? std::string_view(result.message).substr(0, result.message.find('\n')) : "";
  progress_->print_line(str("{:<{}}  {}  {:>7.3f}s  {:>6.1f}M  {}", printable(result.name), name_width_,
                            shown_verdict(*progress_, result.verdict, verdict_width),
                            in_seconds(outcome.cpu_time), static_cast<double>(outcome.memory) / 1_MiB,
                            printable(note.substr(0, 200))));
}

void CaseTable::quote(std::string_view title, std::string_view text, size_t most, Keep keep) {
  if (!trim(text).empty())
    progress_->print_line(str("\n{}:\n{}", printable(title), quoted_lines(text, most, keep)));
}

void CaseTable::show_failure(const judge::CaseResult& result) {
  const Outcome outcome = result.outcome.value_or(Outcome());
  if (mentions(result.message, '\n'))
    quote(str("The checker on case {}", result.name), result.message, 10, Keep::first);
  quote(str("Output of case {}", result.name), outcome.standard_output.value_or(""), 5, Keep::first);
  quote(str("Standard error of case {}", result.name), outcome.standard_error.value_or(""), 15, Keep::last);
}

void CaseTable::finish(const judge::Report& report) {
  if (report.error) return;
  const std::string verdict = shown_verdict(*progress_, report.verdict);
  if (report.verdict == judge::Verdict::compile_error) {
    const Outcome outcome = report.compile.value_or(Outcome());
    const std::string said = outcome.standard_error.value_or("") + outcome.standard_output.value_or("");
    if (!trim(said).empty()) progress_->print_line(quoted_lines(said, 40, Keep::first) + '\n');
    return progress_->print_line(report.message.empty() ? verdict
                                                        : str("{}: {}", verdict, printable(report.message)));
  }
  if (const auto failed = std::ranges::find_if(report.cases, &judge::CaseResult::failed);
      failed != report.cases.end())
    show_failure(*failed);
  if (!report.groups.empty()) progress_->print_line("");
  for (const judge::GroupResult& group : report.groups) {
    progress_->print_line(str("{:<{}}  {}  {}", printable(group.name), name_width_,
                              shown_verdict(*progress_, group.verdict, verdict_width), shown_points(group)));
  }

  const auto count = [&](judge::Verdict wanted) {
    return std::ranges::count(report.cases, wanted, &judge::CaseResult::verdict);
  };
  std::string summary = str("{} of {} cases passed", count(judge::Verdict::accepted), report.cases.size());
  if (count(judge::Verdict::skipped) > 0) summary += str(", {} skipped", count(judge::Verdict::skipped));
  if (report.total) summary += ", " + shown_points(*report.total);
  const Limits limits = report.limits.value_or(Limits());
  std::string time_limit = format_time(limits.cpu_time);
  if (report.time_limit_source == "inferred") time_limit += " inferred";
  if (report.time_limit_source == "default") time_limit += " by default";
  progress_->print_line(str("\n{}: {} ({}, {}, {})", verdict, summary, printable(report.language), time_limit,
                            format_size(limits.memory)));
}

std::string shown_verdict(const Progress& progress, judge::Verdict verdict, size_t width) {
  Colour colour = judge::is_error(verdict) ? Colour::yellow : Colour::red;
  if (verdict == judge::Verdict::accepted) colour = Colour::green;
  if (verdict == judge::Verdict::skipped) colour = Colour::faint;
  return progress.coloured(colour, name(verdict)) +
         std::string(width - std::min(width, name(verdict).size()), ' ');
}

std::string shown_points(const judge::GroupResult& group) {
  return group.max_points ? str("{:g} of {:g} points", group.points, *group.max_points)
                          : str("{:g} points", group.points);
}

}  // namespace stockade::cli
