// Runs an agent on a task, and grades its work.
#pragma once

#include "jobs/trial/setup.h"

namespace stockade::trial {

struct TrialResult {
  Json report;  // as the output folder has it, with no value of the operator's variables
  Blame blame = Blame::none;
};

// The context's policy is not used: the setup has its own.
TrialResult run(const Context& context, const Catalog& catalog, Setup setup);

// For a trial that was refused before it had a context. It is written to `out`, if that is not empty.
TrialResult refused_trial(Error cause, const std::string& out);

}  // namespace stockade::trial
