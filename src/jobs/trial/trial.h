// Runs an agent on a task, and grades its work.
#pragma once

#include "jobs/trial/ready_task.h"

namespace stockade::trial {

struct TrialResult {
  Json report;  // as the output folder has it, with no value of the operator's variables
  Blame blame = Blame::none;
};

// One attempt, which is written to `out`. `task` is called once that folder is open.
TrialResult attempt(const Job& job, const std::string& out, const std::function<const ReadyTask&()>& task,
                    Display& display);

// For a trial that was refused before it had a job. It is written to `out`, if that is not empty.
TrialResult refused_trial(Error cause, const std::string& out);

}  // namespace stockade::trial
