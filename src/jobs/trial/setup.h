// What an operator asks of a trial.
#pragma once

#include "config/options.h"
#include "jobs/trial/task/task.h"
#include "runner/context.h"

namespace stockade::trial {

struct Setup {
  std::string task;
  std::string out;
  Options options;  // which start from `default_options`
  Words task_variables;
  Words required_labels;  // of the image

  bool oracle = false;
  Words agent;
  std::string program;  // a file of the host, to be the agent's first word
  std::string preflight;
  std::string home;
  std::string tool_home;
  std::vector<Bundle> bundles;

  // These get a copy of the agent's output, for as long as they can take it.
  std::unique_ptr<Sink> shown_output;
  std::unique_ptr<Sink> shown_error;
  std::function<void(std::string_view doing)> on_step = [](std::string_view) {};
};

inline Options default_options() {
  return {.box = {.root = {.scratch = Scratch::disk, .workspace = std::string(app_folder)}}};
}

// The operator's image, or else the task's where the backend runs images. Empty if there is none.
inline std::string image_for(const Options& options, const Task& task, const Backend& backend) {
  return options.image.empty() && backend.capabilities().runs_images ? task.image : options.image;
}

// `secrets` are real paths. It makes the setup's own paths real too.
Result<void> validate_trial(Setup& setup, const Task& task, const Backend& backend, const Words& secrets);

}  // namespace stockade::trial
