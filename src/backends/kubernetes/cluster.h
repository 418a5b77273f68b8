// The Kubernetes API, within one namespace.
#pragma once

#include <mutex>

#include "backends/container/api_errors.h"
#include "backends/kubernetes/access.h"
#include "http/client.h"

namespace stockade::kubernetes {

// May be shared between threads. Targets are relative to the namespace, as "pods/NAME" is.
class Cluster {
 public:
  // `cancel_fd` ends the wait for any answer but that to a deletion.
  Cluster(ClusterAccess access, int cancel_fd) : access_(std::move(access)), cancel_fd_(cancel_fd) {}

  // An answer that is not a success fails, with its status as the error's `code`.
  Result<Json> call(http::Request request) const;

  // To the standard input and output of a command that is started in a container.
  Result<std::unique_ptr<http::Tunnel>> exec(std::string_view pod, std::string_view container,
                                             const Words& command, std::string& errors) const;

 private:
  using Sender = std::function<Result<http::Response>(const http::Endpoint&, const http::Request&)>;

  Result<http::Response> send(http::Request request, const Sender& sender) const;
  Result<Credential> credential(bool fresh) const;

  ClusterAccess access_;
  int cancel_fd_;
  mutable std::mutex mutex_;
  mutable std::optional<Credential> from_plugin_;
};

}  // namespace stockade::kubernetes
