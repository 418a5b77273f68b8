// A solution and an interactor, each in its box, with the output of each as the input of the other.
#pragma once

#include <functional>

#include "box/run.h"

namespace stockade {

struct Dialogue {
  Outcome solution;
  Outcome interactor;
  bool interactor_ended_first = false;
  uint64_t solution_spoke = 0;  // this many times
  Duration last_silence{};      // before the solution ended
};

using Starter = std::function<Run(Channels streams)>;

// Neither is killed for writing to one that has left. The solution is cancelled once the interactor has given
// up on it.
Result<Dialogue> hold_dialogue(const Starter& solution, const Starter& interactor, int cancel_fd);

}  // namespace stockade
