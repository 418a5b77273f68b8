// The warden: PID 1 of a box. It lasts as long as the box's PID namespace, and supervises any number of
// commands at once. It judges nothing.
#pragma once

#include "sandbox/warden/exec.h"
#include "sandbox/warden/interception.h"

namespace stockade::sandbox {

class Init {
 public:
  Init(WardenSetup setup, Reaper reaper)
      : setup_(std::move(setup)), reaper_(std::move(reaper)), calls_(setup_.interception) {}

  // Makes the command's streams and its first process, for which a native box needs privileges. The program
  // starts in a later round, and the caller must have given those up by then. A failure goes to `owner`.
  void prepare(std::shared_ptr<Link> owner, Start start, ExecSetup setup);

  // One round of waiting and working. It also waits for whatever the caller has put in `poll`.
  Result<void> run_once(Poll& poll);
  Result<void> run_until_idle();

 private:
  WardenSetup setup_;
  Reaper reaper_;
  InterceptedCalls calls_;
  std::list<Exec> commands_;
};

}  // namespace stockade::sandbox
