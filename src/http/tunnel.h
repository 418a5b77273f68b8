// The thread behind a Tunnel.
#pragma once

#include <boost/asio/local/stream_protocol.hpp>
#include <thread>

#include "http/connection.h"

namespace stockade::http {

// How pieces cross an upgraded connection. Each call is asynchronous, and its bytes outlive it.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual Connection& connection() = 0;
  virtual void send(std::string_view piece, Connection::Handler done) = 0;
  virtual void receive(std::function<void(ErrorCode, std::string_view piece)> done) = 0;
};

// May throw std::system_error, as Asio does when the host is short of descriptors or threads.
Result<std::unique_ptr<Tunnel>> start_tunnel(std::unique_ptr<Transport> transport, Tunnel::Framing framing);

}  // namespace stockade::http
