// Grades an agent's work, one criterion at a time.
#pragma once

#include "jobs/judge/report.h"
#include "jobs/trial/agent.h"
#include "jobs/trial/rewards.h"

namespace stockade::trial {

struct CriterionResult {
  const Criterion* criterion = nullptr;
  Rewards rewards;
  std::string message;
  std::optional<Outcome> outcome;
  std::optional<judge::Report> judged;
  std::string log;  // the command's output, from the work's folder

  bool broke = false;  // it gave no score, and the blame for that is not yet decided
  bool network_trouble = false;
};

struct Grader {
  const TrialBoxes* boxes;
  const Task* task;
  const Catalog* catalog;

  // Each command has a fresh box, with a copy of the workspace. Fails for what cannot be the work's fault.
  Result<CriterionResult> grade(const Criterion& criterion, const Work& work) const;
};

// The weighted mean.
double score_of(const std::vector<CriterionResult>& results);

}  // namespace stockade::trial
