// A launcher and a warden have no terminal, so their steps wait here for the next message to the owner.
#pragma once

#include "base/steps.h"

namespace stockade {

inline std::vector<Step> buffered_steps;

inline void buffer_steps() {
  step_listener = [](const Step& step) { buffered_steps.push_back(step); };
}

}  // namespace stockade
