// The Engine API, at the newest version that both sides know.
#pragma once

#include <mutex>

#include "backends/container/api_errors.h"
#include "http/client.h"

namespace stockade::docker {

// May be shared between threads.
class Engine {
 public:
  // `cancel_fd` ends the wait for any answer but that to a removal.
  Engine(http::Endpoint server, int cancel_fd) : server_(std::move(server)), cancel_fd_(cancel_fd) {}

  bool is_on_this_host() const { return !server_.socket_path.empty(); }

  // An answer that is not a success fails, with its status as the error's `code`.
  Result<Json> call(http::Request request) const;
  Result<Json> call(std::string_view method, std::string target, const Json& body = nullptr) const;

  // To a container's standard input and output. What it writes to standard error is added to `errors`.
  Result<std::unique_ptr<http::Tunnel>> attach(const std::string& container, std::string& errors) const;

 private:
  Result<std::string> versioned(const std::string& target) const;

  http::Endpoint server_;
  int cancel_fd_;
  mutable std::mutex mutex_;
  mutable std::string version_;
};

}  // namespace stockade::docker
