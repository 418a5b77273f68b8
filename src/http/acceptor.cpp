#include <sys/resource.h>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/file.h"
#include "http/session.h"

namespace stockade::http {
namespace {

using Tcp = asio::ip::tcp;

// The other half of the descriptors is for boxes. Further clients wait in the kernel's queue.
size_t most_sessions() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return std::min<size_t>(files.rlim_max / 2, 4096);
}

class SocketAcceptor : public Acceptor, Immovable {
 public:
  explicit SocketAcceptor(const MemoryLimits& limits) : shared_{.limits = limits} {}
  ~SocketAcceptor() override {
    if (!path_.empty()) unlink(path_.c_str());
  }

  // A socket that nobody listens on was left by a dead server, and is replaced.
  void listen_at(const std::string& path) {
    const asio::local::stream_protocol::endpoint place(path);
    ErrorCode error;
    if (const auto file = lstat_at(path); file && S_ISSOCK(file->st_mode))
      std::ignore = Socket(events_).connect(place, error);
    if (error == asio::error::connection_refused) unlink(path.c_str());
    listen(place);
    path_ = path;
    url_ = "unix://" + path;
    is_local_ = true;
  }

  void listen_on(const Endpoint& server) {
    use_builtin_resolver();
    Tcp::endpoint place = *Tcp::resolver(events_).resolve(server.host, server.port).begin();
    listen(place);
    const auto bound = socket_.local_endpoint();
    std::memcpy(place.data(), bound.data(), bound.size());
    url_ = "http://" + host_and_port(place.address().to_string(), str("{}", place.port()));
    is_local_ = place.address().is_loopback();
  }

  std::string url() const override { return url_; }
  bool is_local() const override { return is_local_; }
  void post(std::function<void()> work) override { asio::post(events_, std::move(work)); }

  bool is_backed_up() const override {
    const Bytes room = shared_.limits.for_replies;
    return shared_.unread_in_memory > room || shared_.unread_in_files > 64 * room;
  }

  void run(Application& application) override {
    shared_.application = &application;
    tick();
    events_.run();
  }

 private:
  void listen(const Socket::endpoint_type& place) {
    socket_.open(place.protocol());
    socket_.set_option(Socket::reuse_address(true));
    socket_.bind(place);
    socket_.listen();
  }

  // After a failure, which is a shortage, the next tick tries again.
  void accept() {
    if (shared_.sessions >= most_sessions_ || std::exchange(accepting_, true)) return;
    socket_.async_accept([this](ErrorCode error, Socket client) {
      accepting_ = false;
      if (error) return;
      if (path_.empty()) tune(client);
      start_session(std::move(client), shared_);
      accept();
    });
  }

  void tick() {
    using enum Application::Plan;
    const auto plan = shared_.application->tick();
    if (plan == stop || (plan == stop_when_written && shared_.writers == 0)) return events_.stop();
    accept();
    timer_.expires_after(100ms);
    timer_.async_wait([this](ErrorCode /*error*/) { tick(); });
  }

  SharedState shared_;  // first, since sessions end with `events_`
  asio::io_context events_{1};
  asio::basic_socket_acceptor<asio::generic::stream_protocol> socket_{events_};
  asio::steady_timer timer_{events_};
  size_t most_sessions_ = most_sessions();
  std::string url_;
  std::string path_;
  bool is_local_ = false;
  bool accepting_ = false;
};

}  // namespace

Result<std::unique_ptr<Acceptor>> Acceptor::open(const std::string& address, const MemoryLimits& limits) {
  constexpr std::string_view local = "unix:";
  try {
    auto acceptor = std::make_unique<SocketAcceptor>(limits);
    if (address.starts_with(local) && address != local) {
      acceptor->listen_at(address.substr(address.starts_with("unix://") ? local.size() + 2 : local.size()));
      return acceptor;
    }
    const auto server = parse_endpoint("http://" + address);
    if (!server || !server->prefix.empty() || !address.ends_with(':' + server->port))
      return invalid("'{}' is not HOST:PORT or unix:PATH", address);
    acceptor->listen_on(*server);
    return acceptor;
  } catch (const boost::system::system_error& error) {
    return invalid("cannot listen on {}: {}", address, error.code().message());
  }
}

}  // namespace stockade::http
