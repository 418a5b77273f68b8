// Where an HTTP server is, and how to trust it.
#pragma once

#include "base/result.h"

namespace stockade::http {

// Certificates and keys are PEM text.
struct Tls {
  std::string authority;  // instead of the system's
  std::string certificate;
  std::string key;
  std::string server_name;  // instead of the host
  bool verify = true;
};

struct Endpoint {
  std::string url;
  std::string socket_path;  // or else:
  std::string host;
  std::string port;
  std::string prefix;  // of every path
  std::optional<Tls> tls;
};

// unix://PATH, or http://, https:// or tcp:// and HOST[:PORT][/PREFIX].
Result<Endpoint> parse_endpoint(std::string_view url);

// Call before a lookup. A static executable must not load NSS modules, which may be for another C library.
void use_builtin_resolver();

// For a path segment or a query value.
std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

}  // namespace stockade::http
