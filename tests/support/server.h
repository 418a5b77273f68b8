// A socket on the host that a box should not reach. It listens, and need not accept.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "support/host.h"

namespace stockade::test {

struct Server {
  Fd socket;
  std::string place;  // as the probe takes it
};

inline Server loopback_server() {
  Fd socket = must(own(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  must(sys(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size), "bind"));
  must(sys(listen(socket.get(), 8), "listen"));
  must(sys(getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size), "read the port"));
  return {std::move(socket), str("{}", ntohs(address.sin_port))};
}

// `place` is a path, or "@name" for an abstract socket.
inline Server unix_server(std::string place) {
  Fd socket = must(own(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  sockaddr_un address{.sun_family = AF_UNIX};
  place.copy(std::data(address.sun_path), sizeof address.sun_path - 1);
  if (place.starts_with('@')) address.sun_path[0] = '\0';
  must(sys(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), "bind"));
  must(sys(listen(socket.get(), 8), "listen"));
  return {std::move(socket), std::move(place)};
}

}  // namespace stockade::test
