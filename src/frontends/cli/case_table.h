// A judge's report, for a person. Rows appear as their cases end.
#pragma once

#include "frontends/cli/progress.h"
#include "jobs/judge/problem.h"
#include "jobs/judge/report.h"

namespace stockade {

class CaseTable {
 public:
  CaseTable(Progress& progress, const std::vector<Case>& cases);

  void add(const CaseResult& result);
  void finish(const JudgeReport& report);

 private:
  void quote(std::string_view title, std::string_view text, size_t most, Keep keep);
  void show_failure(const CaseResult& result);
  void show_groups(const JudgeReport& report);

  Progress* progress_;
  size_t name_width_ = 4;
  bool begun_ = false;
};

std::string shown_verdict(const Progress& progress, Verdict verdict, size_t width = 0);

// "50 of 100 points"
std::string shown_points(const GroupResult& group);

}  // namespace stockade
