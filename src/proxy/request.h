// What a client asks of an HTTP proxy, and the answer that refuses it.
#pragma once

#include "policy/host_port.h"

namespace stockade {

constexpr size_t largest_head = 64 << 10;

struct ProxyRequest {
  HostPort server;
  bool tunnel = false;    // CONNECT
  std::string forwarded;  // for the server: the head as it is to see it, and whatever came after
};

// Nothing if the head has not all arrived. The server is asked to close after one answer, so that a client's
// next request comes on a new connection and is checked in its turn.
Result<std::optional<ProxyRequest>> parse_proxy_request(std::string_view received);

// A whole answer, which gives the error as text. `status` is such as "403 Forbidden".
std::string error_response(std::string_view status, const Error& error);

}  // namespace stockade
