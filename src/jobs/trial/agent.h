// An agent's turn at a task.
#pragma once

#include "jobs/trial/mock_service.h"
#include "jobs/trial/workspace/bundle.h"

namespace stockade::trial {

// What there is to grade.
struct Work {
  std::string folder;  // with the parts that folders.h names
  Outcome outcome;
  bool lost = false;  // the workspace went with the box
  CallLog log;
  Words restored;
};

enum class Actor : uint8_t {
  agent,
  oracle,     // the reference solution, in the agent's place
  reference,  // the same as a control, which the operator's limits on the agent must not spoil
};

struct AgentsBox {
  const TrialBoxes* boxes;
  const Task* task;
  const Setup* setup;
  const std::vector<StagedBundle>* bundles;
  std::string prepared;  // the workspace to start from

  // It runs with the agent's variables, hosts, home and bundles, but no workspace and no mocks.
  Result<void> preflight() const;

  // Fills `work`, whose folder is set, as far as it gets. No process of the box is left when it returns.
  Result<void> run(Actor actor, Work& work, std::unique_ptr<Sink> shown_output = nullptr,
                   std::unique_ptr<Sink> shown_error = nullptr) const;
};

}  // namespace stockade::trial
