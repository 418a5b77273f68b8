// Where a cluster is, and who Stockade is to it.
#pragma once

#include "base/units.h"
#include "http/endpoint.h"

namespace stockade::kubernetes {

// A command that prints an ExecCredential.
struct ExecPlugin {
  Words command;
  Words environment;  // over our own
  std::string install_hint;
};

struct ClusterAccess {
  http::Endpoint server;  // with a client certificate, perhaps
  std::string space = "default";
  std::string token;
  std::string token_file;  // read for each request, since it is renewed
  std::optional<ExecPlugin> plugin;
};

struct Credential {
  std::string token;
  std::string certificate;
  std::string key;
  std::chrono::system_clock::time_point expires = std::chrono::system_clock::time_point::max();
};

// The command gets no terminal, since standard input is the program's.
Result<Credential> run_plugin(const ExecPlugin& plugin, int cancel_fd);

// Each overrides what would be found otherwise.
struct ClusterChoice {
  std::string kubeconfig;
  std::string context;
  std::string space;
};

// From the files in KUBECONFIG, or else ~/.kube/config, or else the service account of our own Pod.
Result<ClusterAccess> find_cluster(const ClusterChoice& choice);

}  // namespace stockade::kubernetes
