// A task that has been read, given its image and checked, once for all its attempts.
#pragma once

#include "jobs/trial/check.h"

namespace stockade::trial {

// Several threads may use it.
struct ReadyTask : Immovable {
  // Whatever goes wrong is in `lacks`, or in the check. The job must outlive it.
  static std::unique_ptr<ReadyTask> prepare(const Job& job, const std::string& folder, std::string name,
                                            Display& display);

  // All the reasons as one, if it is not usable.
  std::optional<Error> why_unusable() const;

  std::string name;
  Task task;
  std::string digest;
  Json image;
  std::vector<Error> lacks;
  std::optional<TaskEnvironment> env;
  std::optional<TaskCheck> check;
  std::map<std::string, Duration> times;
};

// For comparing with a stored report. Empty if the task cannot be read.
std::string digest_of_task_in(const Job& job, const std::string& folder);

}  // namespace stockade::trial
