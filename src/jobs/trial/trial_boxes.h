// The boxes of one trial: what they have in common, and how one is run.
#pragma once

#include "jobs/trial/setup.h"
#include "protocol/packer.h"
#include "protocol/unpacker.h"
#include "proxy/network_log.h"
#include "runner/run.h"

namespace stockade::trial {

// One command of a trial, in a box of its own.
struct StepSpec : RunSpec {
  std::unique_ptr<Packer> input_files;

  // Copies a folder of the host to a place in scratch, before the start.
  void copy_in(const std::string& folder, std::string_view place);
  Packer& files();

  // After the end, copies a place to a folder of the host, which is made now and is never replaced by a link.
  Result<void> copy_out(std::string_view place, const std::string& folder);

  std::unique_ptr<Packer> files_in;
  std::vector<Unpacker::Destination> destinations;
};

struct StepResult : RunResult {
  bool copied_out_whole = false;
};

// May be shared between threads.
class TrialBoxes {
 public:
  // The references must outlive it. `secrets` are real paths that no box may see.
  TrialBoxes(Context context, const Setup& setup, const Task& task, const Words& secrets,
             NetworkLog& network);

  // With the operator's system and read-only mounts, and the grant's variables and hosts.
  StepSpec new_step(std::string step, Role role, const Grant& grant) const;

  // For a command of our own, which needs no network and no mount.
  StepSpec new_setup_step(Words command) const;

  // The operator's limits of time and output are for the agent alone.
  Limits agents_limits() const;

  // Whatever goes wrong is in the outcome. The box is gone when this returns.
  StepResult run(StepSpec run, int cancel_fd) const;
  StepResult run(StepSpec step) const { return run(std::move(step), context_.cancel_fd); }

  int cancel_fd() const { return context_.cancel_fd; }

  // For a judge's boxes.
  Context context_for(Role role) const;

  // The places outside the workspace that every box has and no agent can write to.
  Words system_places() const;

 private:
  Context context_;
  const Options* options_;
  const Task* task_;
  NetworkLog* network_;
  StatedLimits stated_;  // the operator's limits, over the task's, over the usual ones
};

// Appends to the file. `also` gets the same bytes and sets the pace, until it closes or fails: a terminal
// that has gone away is no reason to lose an hour's work.
Result<std::unique_ptr<Sink>> recording(const std::string& path, std::unique_ptr<Sink> also = nullptr);

}  // namespace stockade::trial
