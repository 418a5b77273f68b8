// What came of a trial. docs/trials.md has the fields.
#pragma once

#include "jobs/trial/grader.h"

namespace stockade::trial {

struct ReferenceCheck {
  bool passed = false;
  bool cached = false;
};

struct TrialReport {
  std::optional<double> score;
  std::optional<Error> error;  // why there is no score
  std::optional<Work> work;
  std::vector<CriterionResult> results;
  std::optional<Limits> limits;
  std::optional<ReferenceCheck> reference;
  std::vector<StagedBundle> bundles;
  NetworkLog network;

  Blame blame() const;
};

json::object to_json(const TrialReport& report);

}  // namespace stockade::trial
