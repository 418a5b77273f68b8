// One run of a criterion's command on an agent's work, in a box of its own.
#pragma once

#include "jobs/trial/agent.h"

namespace stockade::trial {

// How a run of the tests went, apart from its score.
struct TestTrace {
  std::optional<int> exit_code;
  std::optional<RewardTrace> rewards;  // none, if their watcher was killed
  // The sessions of pytest and unittest.
  uint32_t finished = 0;
  uint32_t unfinished = 0;
  uint64_t tests_run = 0;
  uint64_t tests_failed = 0;
};

// Something that the work did, which a person should know of.
struct Finding {
  std::string kind;
  std::string path;  // or empty
  std::string message;

  auto operator<=>(const Finding&) const = default;
};

struct TestRun : RunResult {
  TestTrace trace;
  std::vector<Finding> findings;
  std::string printed;  // its end
};

struct TestRunRequest {
  const Criterion* criterion = nullptr;
  std::string logs;  // a folder of the host for /logs/verifier; its output goes beside that
  std::function<bool(const ChangedFile&)> is_held;  // from the tests
  bool logs_connections = false;                    // even if none is allowed
};

Result<TestRun> run_tests(const TaskEnvironment& env, const Work& work, const TestRunRequest& request);

}  // namespace stockade::trial
