#include "frontends/cli/trial_summary.h"

#include <set>

#include "formats/encoding.h"
#include "frontends/cli/terminal.h"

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
  print_some(progress, "put back", restored);
  print_some(progress, "not copied out", not_copied);
  print_some(progress, "denied", denied);
  print_some(progress, "unreachable", unreachable);
  if (const auto criteria = items_of(report, "/criteria"); !criteria.empty())
    print_criteria(progress, criteria);
  if (!part_of(report, "/score").is_null()) progress.print_line("score: " + figure_at(report, "/score"));
}

void print_report_error(const Json& report) {
  if (part_of(report, "/error").is_null()) return;
  const std::string remedy = text_of(report, "/error/remedy");
  print_error(str("{}{}{}", text_of(report, "/error/message"), remedy.empty() ? "" : ". ", remedy));
}

}  // namespace stockade::cli
