// Whether a task is usable: its reference solution must pass, and doing nothing must not.
#pragma once

#include "jobs/trial/grader.h"

namespace stockade::trial {

struct TaskCheck {
  std::optional<Error> error;  // why it is not
  bool keeps_history = false;  // of Git, because the reference solution needs it
  Words needed_tools;
  std::optional<double> reference_score;
  std::optional<double> idle_score;
  std::vector<Controls> controls;  // for each criterion
  bool cached = false;
};

// The environment must have the baseline with all its history, and gets the one that attempts start from.
// `key` stands for the task, its image and the setup. This fails only for what says nothing of the task.
Result<TaskCheck> check_task(TaskEnvironment& env, const std::string& key, Display& display);

// The same again, without the cache, for tests that depend on a server.
Result<TaskCheck> check_again(const TaskEnvironment& env, Display& display);

}  // namespace stockade::trial
