// A platform can drop what it was asked for in silence, so the warden looks at its container before any run.
#pragma once

#include "sandbox/container/shared_cgroups.h"
#include "protocol/container_plan.h"

namespace stockade {

// Checks the identity, the limits that can be seen from inside, and that only scratch is writable.
Result<void> inspect_container(const ContainerPlan& plan, const SharedCgroups& groups);

}  // namespace stockade
