// The warden as PID 1 of a container, where it serves one run after another.
#pragma once

#include <memory>
#include "protocol/link.h"

namespace stockade {

// Returns when the owner's stream ends, or when the container is no longer fit for another run.
Result<void> serve_container(const std::shared_ptr<Link>& owner);

}  // namespace stockade
