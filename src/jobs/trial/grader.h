// Grades an agent's work, one criterion at a time.
#pragma once

#include "jobs/judge/report.h"
#include "jobs/trial/forgery.h"
#include "jobs/trial/rewards.h"

namespace stockade::trial {

struct CriterionResult {
  const Criterion* criterion = nullptr;
  Rewards rewards;
  std::string message;
  std::optional<TestRun> run;
  std::optional<judge::Report> judged;
  std::string log;  // the command's output, from the work's folder

  bool broke = false;          // it gave no score
  bool kept_packages = false;  // the tests got the tools that a package manager had changed
};

struct Grader {
  const TaskEnvironment* env = nullptr;
  Words needed_tools;                  // which the work may change, since the reference solution has to
  std::span<const Controls> controls;  // for each criterion, once they are known
  bool logs_connections = false;

  // Each command has a fresh box, with a copy of the work. Fails for what cannot be the work's fault.
  Result<CriterionResult> grade(const Criterion& criterion, const Work& work) const;

  bool is_held(const ChangedFile& file, bool keeps_packages) const;
};

// The weighted mean.
double score_of(const std::vector<CriterionResult>& results);

}  // namespace stockade::trial
