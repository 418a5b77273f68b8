// Boxes in containers of a Docker engine.
#pragma once

#include "backends/container/platform.h"
#include "http/endpoint.h"

namespace stockade::docker {

Result<std::unique_ptr<Backend>> make_backend(http::Endpoint engine, const ContainerSettings& common);

}  // namespace stockade::docker
