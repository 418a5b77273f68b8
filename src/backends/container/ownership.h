// The labels on all that Stockade makes on a platform, and how they show that an owner has died.
#pragma once

#include "base/units.h"
#include "formats/json.h"

namespace stockade {

// Its value names a machine and a process there.
constexpr std::string_view owner_label = "stockade.owner";

json::object box_labels();

std::string new_box_name();

// Only for an object that is not running, since a running one ends with its stream. An owner on another
// machine cannot be checked, but a live one would have started or removed the object long ago.
bool is_abandoned(std::string_view owner, std::chrono::system_clock::time_point made);

// "2026-01-31T12:00:00Z", perhaps with a fraction or an offset. Now, if it is anything else.
std::chrono::system_clock::time_point parse_timestamp(const std::string& text);

}  // namespace stockade
