// What a native box's file system holds.
#pragma once

#include "protocol/native_plan.h"

namespace stockade::native {

// A plan with only its file system filled in.
Result<NativePlan> lay_out(const BoxSpec& spec, bool has_inputs, const std::string& warden);

struct SystemFiles {
  Words shown;

  // What lies inside those, and is not for everyone to read. A box with an ID of its own is kept from these
  // by the kernel, so they are looked for only if the box has the caller's.
  Words closed;
};

SystemFiles find_system_files(bool box_is_caller);

}  // namespace stockade::native
