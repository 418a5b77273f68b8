// Finding a cluster as kubectl does.
#pragma once

#include "backends/kubernetes/access.h"

namespace stockade {

// Each beats what would be found otherwise.
struct ClusterChoice {
  std::string kubeconfig;
  std::string context;
  std::string space;
};

// From the files in KUBECONFIG, or else ~/.kube/config, or else the service account of the Pod that we are
// in.
Result<ClusterAccess> find_cluster(const ClusterChoice& choice);

}  // namespace stockade
