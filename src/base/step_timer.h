// The time that each step takes, for --verbose.
#pragma once

#include "base/units.h"

namespace stockade {

struct Step {
  std::string name;
  Duration time{};
};

// Called at the end of each step, on its thread. While it is null, nothing is timed.
inline void (*step_listener)(const Step&) = nullptr;

// Times its own life. `name` must outlive it.
class StepTimer : Immovable {
 public:
  explicit StepTimer(std::string_view name) : name_(name) {
    if (step_listener != nullptr) start_ = Clock::now();
  }
  ~StepTimer() {
    if (step_listener != nullptr) step_listener({std::string(name_), Clock::now() - start_});
  }

 private:
  std::string_view name_;
  Clock::time_point start_;
};

// A launcher and a warden have no terminal, so their steps wait here for the next message to the owner.
inline std::vector<Step> buffered_steps;

inline void buffer_steps() {
  step_listener = [](const Step& step) { buffered_steps.push_back(step); };
}

}  // namespace stockade

// TRY, as a step with a name.
#define STEP(name, ...) TRY(::stockade::StepTimer(name), __VA_ARGS__)
