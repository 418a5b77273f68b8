// A box as the request that creates its container.
#pragma once

#include "backends/container/api_errors.h"
#include "formats/tar.h"
#include "protocol/container_plan.h"

namespace stockade::docker {

struct ContainerConfig {
  const BoxSpec* box = nullptr;
  const ContainerPlan* plan = nullptr;
  std::string image;
  std::string name;
  std::string runtime;
  std::string tools_volume;
  Words images_volumes;  // the paths that the image declares
};

struct CreateRequest {
  Json request;
  Words volumes;  // that come and go with the container

  // A new volume is root's. These get their folders and their owner from a tar, before the container is made.
  json::array to_fill;
  std::vector<TarEntry> filling;
};

CreateRequest create_request_for(const ContainerConfig& config);

// Recognises gVisor by its name. The container is charged for the memory and threads of gVisor's kernel.
bool has_own_kernel(std::string_view runtime);
constexpr Bytes own_kernels_memory = 64_MiB;

}  // namespace stockade::docker
