// PID 1 of a box. It starts the program, moves its bytes, keeps its clocks, kills what is left, and reports
// what it saw. It judges nothing.
#pragma once

#include "protocol/link.h"
#include "sandbox/warden/meter.h"
#include "sandbox/warden/setup.h"

namespace stockade {

// Serves one run over `owner`. When it returns, the caller is the only process in the box.
Result<Report> serve_run(Link& owner, const Start& start, WardenSetup post, Meter& meter);

// The same for a native box: waits for Start, and measures by the post's gauges.
Result<Report> serve_run(Link& owner, WardenSetup post);

}  // namespace stockade
