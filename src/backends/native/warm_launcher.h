// Whether a box's launcher can be a Python, and how that one is started.
#pragma once

#include "base/process.h"
#include "policy/box_spec.h"

namespace stockade {

// The interpreter starts on the host, with a launcher's privilege. So this fails, with the reason, unless it
// is root's own and would start just as it does in the box.
Result<Process::Command> warm_launcher(const BoxSpec& spec, const WarmPython& python,
                                       const std::string& warden);

}  // namespace stockade
