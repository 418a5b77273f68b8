#include "backends/kubernetes/cluster.h"

#include "base/file.h"

namespace stockade::kubernetes {
namespace {

Error refusal_in(const http::Response& response) {
  using enum ErrorKind;
  const unsigned status = response.status;
  const std::string message = str("the cluster refused: {}", message_in(response.body));
  const auto is = [&](ErrorKind kind, const char* remedy) {
    return Error{kind, message, remedy, static_cast<int>(status)};
  };
  if (status == 403 && mentions(message, "exceeded quota"))
    return is(quota_exceeded, "Try again with fewer boxes at once, or raise the namespace's quota.");
  if (status == 403 && mentions(message, "RuntimeClass"))
    return is(runtime_failed, "Check --runtime against `kubectl get runtimeclass`.");
  if (status == 401)
    return is(permission_denied, "Check the credentials in the kubeconfig, or log in again.");
  if (status == 403) return is(permission_denied, "Check the namespace and the role: see docs/backends.md.");
  if (status == 404) return is(setup_failed, "Check the namespace: see docs/backends.md.");
  if (status == 422) return is(invalid_request, "");
  if (status == 409 || status == 429) return is(host_busy, "");
  return status >= 500 ? is(backend_unreachable, "Try again.") : is(setup_failed, "");
}

}  // namespace

Result<Credential> Cluster::credential(bool fresh) const {
  if (!access_.token_file.empty())
    return Credential{
        std::string(trim(TRY(with_kind(ErrorKind::permission_denied, read_file(access_.token_file)))))};
  if (!access_.plugin) return Credential{access_.token};
  const std::scoped_lock lock(mutex_);
  if (fresh || !from_plugin_ || from_plugin_->expires - 10s < std::chrono::system_clock::now())
    from_plugin_ = TRY(run_plugin(*access_.plugin, cancel_fd_));
  return *from_plugin_;
}

Result<http::Response> Cluster::send(http::Request request, const Sender& sender) const {
  request.target = str("/api/v1/namespaces/{}/{}", http::percent_encoded(access_.space), request.target);
  if (request.method != "DELETE") request.cancel_fd = cancel_fd_;
  for (bool again = false;; again = true) {
    Credential own = TRY(credential(again));
    http::Endpoint server = access_.server;
    if (!own.token.empty()) request.headers["Authorization"] = "Bearer " + own.token;
    if (server.tls && !own.certificate.empty()) {
      server.tls->certificate = std::move(own.certificate);
      server.tls->key = std::move(own.key);
    }
    auto response = sender(server, request);
    if (!response && response.error().remedy.empty())
      response.error().remedy = response.error().retryable() ? "Try again, or check the cluster's address."
                                                             : "Check the certificates in the kubeconfig.";
    if (!response || response->ok()) return response;
    const bool may_have_lapsed = response->status == 401 && access_.plugin && !again;
    if (!may_have_lapsed) return Failure(refusal_in(*response));
  }
}

Result<Json> Cluster::call(http::Request request) const {
  if (!request.body.empty()) request.headers["Content-Type"] = "application/json";
  return json_in(TRY(send(std::move(request), http::send)).body);
}

Result<std::unique_ptr<http::Tunnel>> Cluster::exec(std::string_view pod, std::string_view container,
                                                    const Words& command, std::string& errors) const {
  std::string target = str("pods/{}/exec?container={}&stdin=true&stdout=true", pod, container);
  for (const std::string& word : command) target += "&command=" + http::percent_encoded(word);

  // The first byte of a message is its stream: input, output, error, or how the command ended.
  const auto unwrap = [&errors](std::string_view message) {
    if (message.starts_with('\1')) return std::string(message.substr(1));
    if (message.starts_with('\3')) errors = text_of(json_in(message.substr(1)), "/message");
    return std::string();
  };
  const auto open = [&](const http::Endpoint& server, const http::Request& request) {
    return http::open_websocket(server, request, {std::string(1, '\0'), unwrap});
  };
  return TRY(send({.target = target, .headers = {{"Sec-WebSocket-Protocol", "v4.channel.k8s.io"}}}, open))
      .tunnel;
}

}  // namespace stockade::kubernetes
