// Boxes in containers of a Docker engine.
#pragma once

#include "backends/container/platform.h"
#include "box/backend.h"
#include "http/endpoint.h"

namespace stockade::docker {

struct Settings {
  http::Endpoint engine;
  ContainerSettings common;
};

Result<std::unique_ptr<Backend>> make_backend(Settings settings);

}  // namespace stockade::docker
