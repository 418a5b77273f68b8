// A platform can drop what it was asked for in silence, so the warden looks at its container before any run.
#pragma once

#include "protocol/container_plan.h"

namespace stockade {

// Checks the identity, the limits that can be seen from inside, and that only scratch is writable.
Result<void> inspect_container(const ContainerPlan& plan, bool sees_cgroups);

}  // namespace stockade
