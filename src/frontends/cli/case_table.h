// A judge's report, for a person. Rows appear as their cases end.
#pragma once

#include "frontends/cli/progress.h"
#include "jobs/judge/problem.h"
#include "jobs/judge/report.h"

namespace stockade::cli {

class CaseTable {
 public:
  CaseTable(Progress& progress, const std::vector<judge::Case>& cases);

  void add(const judge::CaseResult& result);
  void finish(const judge::Report& report);

 private:
  void quote(std::string_view title, std::string_view text, size_t most, Keep keep);
  void show_failure(const judge::CaseResult& result);

  Progress* progress_;
  size_t name_width_ = 4;
  bool begun_ = false;
};

constexpr size_t verdict_width = 13;
std::string shown_verdict(const Progress& progress, judge::Verdict verdict, size_t width = 0);

// "50 of 100 points"
std::string shown_points(const judge::GroupResult& group);

}  // namespace stockade::cli
