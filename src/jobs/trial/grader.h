// Holds an agent's work to one criterion at a time.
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

  bool broke = false;  // it gave no score, and whose doing that is remains to be seen
  bool network_trouble = false;
};

class Grader {
 public:
  // All must outlive it.
  Grader(const TrialBoxes& boxes, const Task& task, const Catalog& catalog)
      : boxes_(&boxes), task_(&task), catalog_(&catalog) {}

  // Each command has a fresh box, with a copy of the workspace. Fails for what cannot be the work's doing.
  Result<CriterionResult> grade(const Criterion& criterion, const Work& work) const;

 private:
  Result<StepSpec> step_for(const Criterion& criterion, const Work& work, const std::string& logs) const;
  Result<CriterionResult> grade_command(const Criterion& criterion, const Work& work) const;
  Result<CriterionResult> grade_with_judge(const Criterion& criterion, const std::string& source) const;
  Result<CriterionResult> grade_file(const Criterion& criterion, const Work& work) const;
  CriterionResult grade_calls(const Criterion& criterion, const Work& work) const;

  const TrialBoxes* boxes_;
  const Task* task_;
  const Catalog* catalog_;
};

// The weighted mean.
double score_of(const std::vector<CriterionResult>& results);

}  // namespace stockade::trial
