// Running an agent, or a stand-in for one, on a task.
#pragma once

#include "jobs/trial/gateway.h"
#include "jobs/trial/mock_service.h"
#include "jobs/trial/services.h"
#include "jobs/trial/task_environment.h"
#include "jobs/trial/work/work_layer.h"

namespace stockade::trial {

// What there is to grade.
struct Work {
  std::string folder;  // with the parts that folders.h names
  Outcome outcome;
  CallLog log;
  std::unique_ptr<WorkLayer> layer;  // none, if the files went with the box
  std::unique_ptr<Services> services;
  Ports ports;
  std::map<std::string, std::string> original_hooks;  // the files of pytest's that it has changed, by path
  std::shared_ptr<Spool> artifacts;
};

enum class AgentKind : uint8_t {
  agent,
  oracle,     // the reference solution, in the agent's place
  reference,  // the same as a control, which the operator's limits on the agent must not spoil
  idle,       // another control, which does nothing
};

// It runs with the agent's variables, hosts, home and bundles, but no workspace and no mocks.
Result<void> run_preflight(const TaskEnvironment& env, Gateways& gateways);

// Fills `work`, whose folder is set, as far as it gets. No process of the box is left when it returns, unless
// the work has services.
Result<void> run_agent(const TaskEnvironment& env, AgentKind kind, Gateways& gateways, Display& display,
                       Work& work);

// A box like the one that the agent started in, with the same files.
Result<StepSpec> step_like_agents(const TaskEnvironment& env, AgentKind kind, Words command);

}  // namespace stockade::trial
