// The real tool behind a mock, in a box and under a user of its own.
#pragma once

#include "jobs/trial/trial_boxes.h"

namespace stockade::trial {

class Passthrough {
 public:
  // `home` is a folder of the host that seeds the tool's, or empty.
  Passthrough(const TrialBoxes& boxes, const Mock& mock, std::string home)
      : boxes_(&boxes), mock_(&mock), home_(std::move(home)) {}

  // Whether the call starts with a listed prefix. Fails if it does, but has an argument that is not allowed.
  Result<bool> takes(const Words& argv) const;

  struct Passed {
    Reply reply;
    bool cached = false;
  };

  // Calls take turns, from any thread. Fails only if the tool could not be run.
  Result<Passed> call(const Words& argv, int cancel_fd);

 private:
  const TrialBoxes* boxes_;
  const Mock* mock_;
  std::string home_;
  std::mutex mutex_;
  std::map<Words, Reply> cache_;
  Bytes cached_ = 0;
};

}  // namespace stockade::trial
