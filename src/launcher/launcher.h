// The only code with privilege. It lives outside one box for as long as its owner's stream is open, and makes
// a fresh set of namespaces, with a warden as PID 1, for each run.
#pragma once

#include "protocol/link.h"

namespace stockade {

// Returns when the stream has ended and nothing of the box is left.
Result<void> serve_box(Link& owner);

}  // namespace stockade
