// Boxes in Pods of a Kubernetes cluster.
#pragma once

#include "backends/container/platform.h"
#include "backends/kubernetes/access.h"

namespace stockade::kubernetes {

struct PodSettings {
  std::string warden_image;
  std::string seccomp_profile;  // a file on the nodes, instead of the runtime's default
  bool network_policy = false;  // the operator's word that a plugin enforces the deny-all policy
  uint64_t relay_millicpus = 0;
  Duration schedule_timeout = 30s;
  Duration start_timeout = 5min;  // with the pulling of images
};

struct Settings {
  ClusterAccess access;
  PodSettings pods;
  ContainerSettings common;
};

Result<std::unique_ptr<Backend>> make_backend(Settings settings);

}  // namespace stockade::kubernetes
