#pragma once

#include "policy/policy.h"

namespace stockade {

// The one BPF program for a box: the guards that its policy needs, then its profile or the built-in one.
Result<std::string> filter_for(const Policy& policy);

}  // namespace stockade
