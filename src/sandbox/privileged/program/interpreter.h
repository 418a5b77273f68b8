// An interpreter that the launcher lives in. Every process of the box is then a fork of it, so a program in
// its language needs no exec.
#pragma once

#include "protocol/messages.h"

namespace stockade::sandbox {

class Interpreter {
 public:
  virtual ~Interpreter() = default;

  // Once, in the launcher, when it has the box's root.
  virtual Result<void> warm_up(int host_proc) = 0;

  // Whether `run` would do all that an exec would.
  virtual bool can_run(const Start& start) const = 0;

  // In the program's process, wholly confined. Like an exec, it does not return, and runs no destructor.
  virtual void run(const Start& start) = 0;
};

}  // namespace stockade::sandbox
