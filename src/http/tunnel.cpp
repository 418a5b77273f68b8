#include "http/tunnel.h"

#include <boost/asio/write.hpp>

namespace stockade::http {
namespace {

// The two directions never wait for each other.
class RunningTunnel : public Tunnel, Immovable {
 public:
  RunningTunnel(std::unique_ptr<Transport> transport, Framing framing, std::pair<Fd, Fd> ends)
      : transport_(std::move(transport)),
        framing_(std::move(framing)),
        users_end_(std::move(ends.first)),
        own_end_(events(), asio::local::stream_protocol(), ends.second.release()),
        outgoing_(framing_.prefix + std::string(64_KiB, '\0')) {
    carry_out();
    carry_in();
    events().restart();
    thread_ = std::jthread([this] { events().run(); });
  }
  ~RunningTunnel() override { events().stop(); }

  Fd take_socket() override { return std::move(users_end_); }

 private:
  asio::io_context& events() { return transport_->connection().events(); }

  // If the connection has failed, that is learnt by receiving, after the server's last bytes.
  void carry_out() {
    own_end_.async_read_some(
        asio::buffer(outgoing_) + framing_.prefix.size(), [this](ErrorCode ended, size_t size) {
          if (ended) return transport_->connection().close();
          transport_->send({outgoing_.data(), framing_.prefix.size() + size}, [this](ErrorCode failed) {
            if (!failed) carry_out();
          });
        });
  }

  void carry_in() {
    transport_->receive([this](ErrorCode ended, std::string_view piece) {
      if (ended) {
        shutdown(own_end_.native_handle(), SHUT_RDWR);
        return;
      }
      incoming_ = framing_.unwrap(piece);
      asio::async_write(own_end_, asio::buffer(incoming_), [this](ErrorCode failed, size_t /*size*/) {
        if (!failed) carry_in();
      });
    });
  }

  std::unique_ptr<Transport> transport_;
  Framing framing_;
  Fd users_end_;
  asio::local::stream_protocol::socket own_end_;
  std::string outgoing_;
  std::string incoming_;
  std::jthread thread_;  // last, so that it is joined first
};

}  // namespace

Result<std::unique_ptr<Tunnel>> start_tunnel(std::unique_ptr<Transport> transport, Tunnel::Framing framing) {
  return std::make_unique<RunningTunnel>(std::move(transport), std::move(framing), TRY(make_socket_pair()));
}

}  // namespace stockade::http
