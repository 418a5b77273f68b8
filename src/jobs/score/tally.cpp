#include "jobs/score/tally.h"

namespace stockade::score {

std::optional<Grade> grade_in(const Json& document) {
  const auto verdict = named<judge::Verdict>(text_of(document, "/verdict"));
  if (!verdict) return std::nullopt;
  if (judge::is_scored(*verdict))
    return Grade{.verdict = *verdict, .no_loopback = part_of(document, "/no_loopback") == true};
  return Grade{*verdict,
               Error{named<ErrorKind>(text_of(document, "/error/kind")).value_or(ErrorKind::setup_failed),
                     text_of(document, "/error/message"), text_of(document, "/error/remedy")}};
}

void Tally::add(size_t task, const Grade& grade) {
  ++samples_;
  ++verdicts_[grade.verdict];
  lacked_loopback_ |= grade.no_loopback;
  if (!judge::is_scored(grade.verdict)) {
    ++unscored_;
    if (!first_error_) first_error_ = grade.error;
    return;
  }
  Counts& counts = tasks_[task];
  ++counts.scored;
  if (grade.verdict == judge::Verdict::accepted) ++counts.passed;
}

// 1 - C(n - c, k) / C(n, k), as a product that cannot overflow.
std::optional<double> Tally::pass_at(uint64_t k) const {
  if (tasks_.empty()) return std::nullopt;
  long double sum = 0;
  for (const auto& [task, counts] : tasks_) {
    const auto [n, c] = counts;
    if (n < k) return std::nullopt;
    long double all_fail = n - c < k ? 0 : 1;
    for (uint64_t i = 0; i < k && all_fail > 0; ++i)
      all_fail *= static_cast<long double>(n - c - i) / static_cast<long double>(n - i);
    sum += 1 - all_fail;
  }
  return static_cast<double>(sum / static_cast<long double>(tasks_.size()));
}

}  // namespace stockade::score
