// Where a cluster is, and who Stockade is to it.
#pragma once

#include <vector>

#include "http/endpoint.h"

namespace stockade {

// A command that prints an ExecCredential.
struct ExecPlugin {
  std::vector<std::string> command;
  std::vector<std::string> environment;  // over our own
  std::string install_hint;
};

struct ClusterAccess {
  http::Endpoint server;  // with a client certificate, perhaps
  std::string space = "default";
  std::string token;
  std::string token_file;  // read for each request, since it is renewed
  std::optional<ExecPlugin> plugin;
};

}  // namespace stockade
