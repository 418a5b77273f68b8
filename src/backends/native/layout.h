// What a native box's file system holds.
#pragma once

#include "protocol/native_plan.h"

namespace stockade {

// A plan with only its file system filled in.
Result<NativePlan> lay_out(const BoxSpec& spec, bool has_inputs, const std::string& warden);

}  // namespace stockade
