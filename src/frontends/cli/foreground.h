// A program that has the caller's standard streams, and whose end becomes the caller's.
#pragma once

#include "box/channels.h"
#include "policy/outcome.h"

namespace stockade::cli {

Result<Channels> own_streams();

// On standard error, unless the program ended by itself. `wall_time_key` names the flag that set that limit.
void explain(const Outcome& outcome, const Limits& limits,
             std::string_view wall_time_key = name(Limit::wall_time));

int exit_code(const Outcome& outcome);

}  // namespace stockade::cli
