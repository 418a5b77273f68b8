// PID 1 of a box. It starts the program, moves its bytes, keeps its clocks, kills what is left, and reports
// what it saw. It judges nothing.
#pragma once

#include "protocol/link.h"
#include "warden/post.h"

namespace stockade {

// Serves one run over `owner`. When it returns, the caller is the only process in the box.
Result<Report> serve_run(Link& owner, Post post);

}  // namespace stockade
