// Runs a submission on one case after another, each from a clean state, and decides each.
#pragma once

#include "box/run_pair.h"
#include "judge/check.h"
#include "judge/proctor.h"

namespace stockade {

// What all the examiners of one submission share.
struct Assignment {
  const Context* context = nullptr;
  const Problem* problem = nullptr;
  const CompiledProgram* program = nullptr;
  const CompiledProgram* checker = nullptr;
  Limits limits;
  Words arguments;  // the harness's
};

class Examiner {
 public:
  explicit Examiner(const Assignment& assignment);

  CaseResult examine(const Case& examined);

 private:
  struct Pass;

  Result<void> examine_passes(const Case& examined, CaseResult& result);
  Result<void> open_boxes();
  Run start(Pass& pass, Channels channels, const Limits& limits);

  // These two record the outcome and, if it is a failure, the verdict.
  Result<bool> ended_well(Pass& pass, Outcome outcome) const;
  Result<bool> runs_well(Pass& pass, Channels channels);

  Result<void> run_program(Pass& pass);
  Result<void> run_function(Pass& pass);
  Result<void> read_envelope(Pass& pass, const Spool& envelope, Spool& for_checker) const;
  Result<void> run_dialogue(Pass& pass);
  Result<void> run_checker(Pass& pass, std::unique_ptr<Source> output, Bytes size);

  Assignment assignment_;
  Limits checker_limits_;
  bool works_in_scratch_ = false;
  std::unique_ptr<Box> box_;
  std::unique_ptr<Box> resting_box_;
  std::unique_ptr<Box> checker_box_;
  std::optional<Proctor> proctor_;
  std::optional<RunPair> pair_;
};

}  // namespace stockade
