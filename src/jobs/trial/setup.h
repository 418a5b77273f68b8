// What an operator asks of a trial, or of each trial of a suite.
#pragma once

#include "config/options.h"
#include "jobs/trial/gateway.h"
#include "jobs/trial/task/task.h"
#include "runner/context.h"

namespace stockade::trial {

struct Setup {
  std::string tasks;  // the folder of one, or of many
  std::string out;
  Options options;  // which start from `default_options`
  Words task_variables;
  std::vector<HostPort> task_hosts;  // the private addresses that a task may list
  Words required_labels;             // of the image
  std::string image_folder;
  std::string reward;  // the field of reward.json that is the score, over the task's choice

  bool oracle = false;
  Words agent;
  std::string program;  // a file of the host, to be the agent's first word
  std::string preflight;
  std::string home;
  std::string tool_home;
  std::vector<Bundle> bundles;
  std::vector<GatewayRoute> gateways;

  std::string digest;  // of the rest, as `digest_of_setup` has it

  // NAME=VALUE, for the secrets of all the gateways.
  Words secrets() const;

  // NAME=VALUE, for all that must stay out of what is shown or stored.
  Words private_variables() const;
};

// What a person sees of one trial while it runs.
struct Display {
  // These get a copy of the agent's output, for as long as they can take it.
  std::unique_ptr<Sink> output;
  std::unique_ptr<Sink> error;
  std::function<void(std::string_view doing)> on_step = [](std::string_view) {};
};

// All that the trials of one command share. The context's policy is not used: the setup has its own.
struct Job {
  Context context;
  const Catalog* catalog = nullptr;
  Setup setup;
};

inline Options default_options() {
  return {.box = {.root = {.scratch = Scratch::disk, .workspace = std::string(app_folder)}}};
}

// Refuses what no task could run with. It makes the setup's own paths real too.
Result<void> validate_setup(Setup& setup);

// All that keeps this task from running with the setup. `secrets` are real paths.
std::vector<Error> conflicts_of(const Setup& setup, const Task& task, const Words& secrets);

}  // namespace stockade::trial
