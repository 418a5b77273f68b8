#include "frontends/cli/score_summary.h"

#include "formats/outcome_json.h"

namespace stockade::cli {

void BatchBar::show(uint64_t done, uint64_t total) {
  constexpr size_t width = 24;
  if (!done_at_start_) {
    done_at_start_ = done;
    start_ = Clock::now();
  }
  std::string text = str("[{:<{}}] {} of {}", std::string(done * width / total, '#'), width, done, total);
  if (done > *done_at_start_) {
    const double rate = static_cast<double>(done - *done_at_start_) / in_seconds(Clock::now() - start_);
    const auto left = static_cast<uint64_t>(static_cast<double>(total - done) / rate);
    text += str(", {:.1f} a second, {}:{:02}:{:02} left", rate, left / 3600, left / 60 % 60, left % 60);
  }
  progress_->show(text);
}

// After an error there are no estimates, since they could be mistaken for those of the whole batch.
json::object summary_json(const score::Tally& tally, size_t problems, const std::vector<uint64_t>& ks,
                          const std::optional<Error>& error) {
  json::object estimates;
  for (const uint64_t k : ks) {
    if (const auto estimate = tally.pass_at(k); estimate && !error) estimates[str("{}", k)] = *estimate;
  }
  json::object verdicts;
  for (const auto& [verdict, count] : tally.verdicts()) verdicts[name(verdict)] = count;
  return {{"samples", tally.samples()},   {"passed", tally.count(judge::Verdict::accepted)},
          {"unscored", tally.unscored()}, {"pass_at_k", std::move(estimates)},
          {"tasks", tally.tasks()},       {"verdicts", std::move(verdicts)},
          {"problems", problems},         {"error", to_json(error)}};
}

void print_summary(Progress& progress, const score::Tally& tally, size_t problems,
                   const std::vector<uint64_t>& ks, bool ks_stated) {
  for (const auto& [verdict, count] : tally.verdicts())
    progress.print_line(
        str("{:<16}{:>8}{}", name(verdict), count, judge::is_scored(verdict) ? "" : "  unscored"));
  progress.print_line(
      str("{:<16}{:>8}\n{:<16}{:>8}", "samples", tally.samples(), "scored tasks", tally.tasks()));
  for (const uint64_t k : ks) {
    const std::string label = str("pass@{}", k);
    if (const auto estimate = tally.pass_at(k)) {
      progress.print_line(
          str("{:<16}{:>8.4f}  on {} of {} problems", label, *estimate, tally.tasks(), problems));
    } else if (ks_stated) {
      progress.print_line(str("{:<16}unknown: a task has fewer than {} scored samples", label, k));
    }
  }
}

}  // namespace stockade::cli
