#include "backends/docker/engine.h"

namespace stockade::docker {
namespace {

// Minor versions of API 1: Docker 19.03's, and the newest whose changes have been read.
constexpr uint64_t oldest_api = 40;
constexpr uint64_t newest_api = 47;

Result<http::Response> checked(Result<http::Response> response) {
  if (!response) {
    Error& error = response.error();
    if (error.kind == ErrorKind::backend_unreachable) error.remedy = "Start the engine, or set DOCKER_HOST.";
    if (error.kind == ErrorKind::permission_denied)
      error.remedy = "Join the group that owns the engine's socket, or check DOCKER_CERT_PATH.";
    return response;
  }
  if (response->ok()) return response;
  const unsigned status = response->status;
  ErrorKind kind = status == 401 || status == 403 ? ErrorKind::permission_denied : ErrorKind::runtime_failed;
  if (status > 501) kind = ErrorKind::backend_unreachable;
  return Failure({.kind = kind, .message = message_in(response->body), .code = static_cast<int>(status)});
}

// Each frame is a stream's number, three zeros, a big-endian size, and that many bytes.
class Unframer {
 public:
  explicit Unframer(std::string& errors) : errors_(&errors) {}

  std::string operator()(std::string_view received) {
    std::string output;
    while (!received.empty()) {
      if (left_ == 0) {
        take_header(received);
        continue;
      }
      const std::string_view piece = received.substr(0, left_);
      if (is_output_) output += piece;
      if (!is_output_ && errors_->size() < 1_KiB) *errors_ += piece.substr(0, 1_KiB);
      left_ -= piece.size();
      received.remove_prefix(piece.size());
    }
    return output;
  }

 private:
  void take_header(std::string_view& received) {
    const std::string_view piece = received.substr(0, 8 - header_.size());
    header_ += piece;
    received.remove_prefix(piece.size());
    if (header_.size() < 8) return;
    is_output_ = header_.front() == STDOUT_FILENO;
    for (const char byte : header_.substr(4)) left_ = (left_ << 8) | static_cast<unsigned char>(byte);
    header_.clear();
  }

  std::string* errors_;
  std::string header_;
  size_t left_ = 0;
  bool is_output_ = false;
};

}  // namespace

Result<std::string> Engine::versioned(const std::string& target) const {
  const std::scoped_lock lock(mutex_);
  if (version_.empty()) {
    http::Response pong = TRY(checked(
        http::send(server_, {.method = "GET", .target = "/_ping", .timeout = 15s, .cancel_fd = cancel_fd_})));
    const std::string& theirs = pong.headers["api-version"];
    const uint64_t minor = theirs.starts_with("1.") ? to_number(theirs.substr(2)).value_or(0) : 0;
    if (minor < oldest_api)
      return fail(ErrorKind::isolation_unavailable, "{} is not a Docker engine with API 1.{} or later",
                  server_.url, oldest_api)
          .advise("Check DOCKER_HOST, or upgrade the engine.");
    version_ = str("/v1.{}", std::min(minor, newest_api));
  }
  return version_ + target;
}

Result<Json> Engine::call(http::Request request) const {
  request.target = TRY(versioned(request.target));
  if (request.method != "DELETE") request.cancel_fd = cancel_fd_;
  return json_in(TRY(checked(http::send(server_, request))).body);
}

Result<Json> Engine::call(std::string_view method, std::string target, const Json& body) const {
  return call({.method = method,
               .target = std::move(target),
               .body = body.is_null() ? "" : json::serialize(body),
               .headers = {{"Content-Type", "application/json"}}});
}

Result<std::unique_ptr<http::Tunnel>> Engine::attach(const std::string& container,
                                                     std::string& errors) const {
  const std::string target =
      TRY(versioned(str("/containers/{}/attach?stream=1&stdin=1&stdout=1&stderr=1", container)));
  http::Response response = TRY(checked(http::open_raw_tunnel(
      server_, {.method = "POST", .target = target, .cancel_fd = cancel_fd_}, {.unwrap = Unframer(errors)})));
  if (!response.tunnel)
    return fail(ErrorKind::runtime_failed, "{} does not let a client attach", server_.url);
  return std::move(response.tunnel);
}

}  // namespace stockade::docker
