#include "frontends/cli/trial_summary.h"

#include <ranges>
#include <set>

#include "base/path.h"
#include "formats/encoding.h"
#include "frontends/cli/terminal.h"
#include "policy/outcome.h"

namespace stockade::cli {
namespace {

void print_some(Progress& progress, std::string_view title, const std::set<std::string>& all) {
  constexpr size_t most_named = 8;
  Words first(all.begin(), all.end());
  if (first.size() > most_named) {
    first.resize(most_named);
    first.push_back(str("and {} more", all.size() - most_named));
  }
  if (!all.empty()) progress.print_line(str("{}: {}", title, printable(join(first, ", "))));
}

std::string figure_at(const Json& document, std::string_view pointer) {
  const double* number = part_of(document, pointer).if_double();
  return number != nullptr ? str("{:.4g}", *number) : "-";
}

std::string described(const Json& error) {
  const std::string remedy = text_of(error, "/remedy");
  return str("{}{}{}", text_of(error, "/message"), remedy.empty() ? "" : ". ", remedy);
}

void print_criteria(Progress& progress, std::span<const Json> criteria) {
  size_t width = std::string_view("criterion").size();
  for (const Json& each : criteria) width = std::max(width, printable(text_of(each, "/name")).size());
  progress.print_line(progress.coloured(Colour::faint, str("{:<{}}  weight   score", "criterion", width)));
  for (const Json& each : criteria) {
    const Colour colour = part_of(each, "/passed") == true ? Colour::green : Colour::red;
    const std::string note = text_of(each, "/message") + text_of(each, "/reasons/0");
    progress.print_line(str(
        "{:<{}}  {:>6}  {}  {}", printable(text_of(each, "/name")), width, figure_at(each, "/weight"),
        progress.coloured(colour, str("{:>6}", figure_at(each, "/score"))), printable(note.substr(0, 200))));
  }
}

}  // namespace

void print_summary(Progress& progress, const Json& report) {
  if (part_of(report, "/agent/error").is_null() && !part_of(report, "/agent").is_null())
    progress.print_line(str("agent: {}, after {}s", text_of(report, "/agent/status"),
                            figure_at(report, "/agent/wall_seconds")));
  std::set<std::string> restored;
  std::set<std::string> not_copied;
  std::set<std::string> denied;
  std::set<std::string> unreachable;
  for (const Json& path : items_of(report, "/restored")) restored.insert(text_of(path, ""));
  for (const Json& path : items_of(report, "/agent/not_copied")) not_copied.insert(text_of(path, ""));
  for (const Json& record : items_of(report, "/network")) {
    if (const std::string why = text_of(record, "/error"); !why.empty())
      (part_of(record, "/allowed") == true ? unreachable : denied).insert(why);
  }
  if (contains(items_of(report, "/agent/limits_hit"), "memory") &&
      text_of(report, "/agent/status") != "memory_limit")
    progress.print_line("agent: one of its processes was killed at the memory limit");
  std::set<std::string> detected;
  std::set<std::string> history;
  for (const Json& finding : items_of(report, "/detected")) {
    const std::string path = text_of(finding, "/path");
    if (text_of(finding, "/kind") != "protected_path")
      detected.insert(str("{}{}{}", path, path.empty() ? "" : ": ", text_of(finding, "/message")));
  }
  for (const Json& line : items_of(report, "/git_history/removed")) history.insert(text_of(line, ""));
  print_some(progress, "history removed", history);
  for (const std::string& line : detected | std::views::take(8))
    progress.print_line("detected: " + printable(line));
  print_some(progress, "put back", restored);
  print_some(progress, "not copied out", not_copied);
  print_some(progress, "denied", denied);
  print_some(progress, "unreachable", unreachable);
  if (const auto criteria = items_of(report, "/criteria"); !criteria.empty())
    print_criteria(progress, criteria);
  if (!part_of(report, "/score").is_null()) progress.print_line("score: " + figure_at(report, "/score"));
}

void print_result(Progress& progress, const Json& result) {
  const Json& score = part_of(result, "/score");
  Colour colour = score == 1.0 ? Colour::green : Colour::red;
  if (score.is_null()) colour = Colour::yellow;
  std::string note = score.is_null() ? described(part_of(result, "/error")) : "";
  for (const Json& kind : items_of(result, "/detected"))
    note += str("{}{}", note.empty() ? "detected: " : ", ", text_of(kind, ""));
  if (const std::string status = text_of(result, "/status"); !score.is_null() && status != name(Status::ok))
    note += str("{}the agent ended as {}", note.empty() ? "" : "; ", status);
  progress.print_line(str("{}  {}{}{}", progress.coloured(colour, str("{:>6}", figure_at(result, "/score"))),
                          printable(text_of(result, "/path")), note.empty() ? "" : "  ", printable(note)));
}

void print_check(Progress& progress, const Json& check) {
  const bool usable = part_of(check, "/usable") == true;
  const std::string scores =
      str(": the reference scores {}, and doing nothing {}", figure_at(check, "/check/reference_score"),
          figure_at(check, "/check/idle_score"));
  const std::string details =
      part_of(check, "/reference").is_null() ? ": it has no reference solution" : scores;
  progress.print_line(str(
      "{}  {}{}", progress.coloured(usable ? Colour::green : Colour::red, usable ? "usable  " : "unusable"),
      printable(text_of(check, "/task")), usable ? details : ""));
  for (const Json& error : items_of(check, "/lacks"))
    progress.print_line("          " + printable(described(error)));
}

void print_suite_summary(Progress& progress, const Json& summary, const std::string& out) {
  const auto count = [&](std::string_view pointer) {
    return part_of(summary, pointer).to_number<uint64_t>();
  };
  progress.print_line(
      str("\n{} trials of {} tasks, {} unscored", count("/trials"), count("/tasks"), count("/unscored")));
  if (const uint64_t planned = count("/tasks") * count("/attempts"); count("/trials") < planned)
    progress.print_line(
        str("{} more have not ended. Run the same command again to resume.", planned - count("/trials")));
  const bool has_error = !part_of(summary, "/standard_error").is_null();
  progress.print_line(
      str("mean     {}{}", figure_at(summary, "/mean"),
          has_error ? str(" (standard error {})", figure_at(summary, "/standard_error")) : ""));
  for (const auto& each : part_of(summary, "/pass_at_k").as_object())
    progress.print_line(str("pass@{:<4}{}", std::string_view(each.key()), figure_at(each.value(), "")));
  progress.print_line("report   " + printable(path_from(out, "index.html")));
}

Blame worst_blame(const Json& summary) {
  Blame worst = Blame::none;
  const auto add = [&](const Json& error) {
    if (const auto kind = named<ErrorKind>(text_of(error, "/kind")))
      worst = std::max(worst, Error{*kind}.blame());
  };
  for (const Json& result : items_of(summary, "/results")) add(part_of(result, "/error"));
  for (const Json& check : items_of(summary, "/tasks")) std::ranges::for_each(items_of(check, "/lacks"), add);
  return worst;
}

void print_report_error(const Json& report) {
  if (part_of(report, "/error").is_null()) return;
  print_error(described(part_of(report, "/error")));
}

}  // namespace stockade::cli
