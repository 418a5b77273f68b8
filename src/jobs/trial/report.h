// What came of a trial. docs/trials.md has the fields.
#pragma once

#include "jobs/trial/check.h"

namespace stockade::trial {

struct TrialReport {
  std::optional<double> score;
  std::optional<Error> error;  // why there is no score
  std::optional<Work> work;
  std::vector<CriterionResult> results;
  std::optional<Limits> limits;
  std::optional<TaskCheck> check;
  std::optional<GitReport> git;
  std::vector<StagedBundle> bundles;
  NetworkLog network;
  json::array gateways;

  std::string task;
  std::string task_digest;
  Words command;
  std::string setup_digest;
  Json image;
  bool has_root = false;
  std::string workspace;
  time_t started_at = time(nullptr);
  std::map<std::string, Duration> times;

  Blame blame() const;
};

json::object to_json(const TrialReport& report);

// The `check` and `reference` of a report.
void add_check(json::object& object, const std::optional<TaskCheck>& check);

}  // namespace stockade::trial
