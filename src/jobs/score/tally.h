// What came of a sample, and of all of them.
#pragma once

#include <map>

#include "jobs/judge/report.h"

namespace stockade::score {

struct Grade {
  judge::Verdict verdict = judge::Verdict::sandbox_error;
  std::optional<Error> error;
  bool no_loopback = false;
};

// From a judge's report, or a line of results. Nothing if it is neither.
std::optional<Grade> grade_in(const Json& document);

class Tally {
 public:
  void add(size_t task, const Grade& grade);

  uint64_t samples() const { return samples_; }
  uint64_t count(judge::Verdict verdict) const {
    return verdicts_.contains(verdict) ? verdicts_.at(verdict) : 0;
  }
  const std::map<judge::Verdict, uint64_t>& verdicts() const { return verdicts_; }
  bool lacked_loopback() const { return lacked_loopback_; }
  uint64_t unscored() const { return unscored_; }
  const std::optional<Error>& first_error() const { return first_error_; }

  // Those with a scored sample.
  size_t tasks() const { return tasks_.size(); }

  // The mean over those tasks of the unbiased estimator. Nothing if one has fewer than k scored samples.
  std::optional<double> pass_at(uint64_t k) const;

 private:
  struct Counts {
    uint64_t scored = 0;
    uint64_t passed = 0;
  };

  std::map<size_t, Counts> tasks_;
  std::map<judge::Verdict, uint64_t> verdicts_;
  uint64_t samples_ = 0;
  uint64_t unscored_ = 0;
  bool lacked_loopback_ = false;
  std::optional<Error> first_error_;
};

}  // namespace stockade::score
