// Boxes in containers, on any platform.
#pragma once

#include "backends/container/platform.h"
#include "box/backend.h"

namespace stockade {

std::unique_ptr<Backend> make_container_backend(std::unique_ptr<Platform> platform,
                                                ContainerSettings settings);

}  // namespace stockade
