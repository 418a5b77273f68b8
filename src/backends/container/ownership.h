// The labels on all that Stockade makes on a platform, and how they show that an owner has died.
#pragma once

#include "base/units.h"
#include "formats/json.h"

namespace stockade {

// Its value names a machine and a process there.
constexpr std::string_view owner_label = "stockade.owner";

json::object box_labels();

// A name for a new container.
std::string new_box_name();

// For something that is not running; one that is will end when its stream does. An owner on another machine
// cannot be looked at, but a live one would have started or removed it long ago.
bool is_abandoned(std::string_view owner, std::chrono::system_clock::time_point made);

// "2026-01-31T12:00:00Z", perhaps with a fraction or an offset. Now, if it is anything else.
std::chrono::system_clock::time_point parse_timestamp(const std::string& text);

}  // namespace stockade
