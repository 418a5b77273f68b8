#include "jobs/trial/gateway.h"

#include "formats/encoding.h"
#include "proxy/dial.h"
#include "proxy/request.h"

namespace stockade::trial {
namespace {

constexpr std::string_view gateway_host = "127.79.0.1";
constexpr uint32_t gateway_address = 0x7F4F'0001;
constexpr uint16_t first_gateway_port = 47900;
constexpr Bytes largest_model_request = 64_MiB;

// These are about one connection. An answer that was compressed could not be searched for the key.
constexpr auto own_headers =
    names("host", "connection", "keep-alive", "content-length", "transfer-encoding", "te", "trailer",
          "upgrade", "proxy-authorization", "proxy-connection", "accept-encoding", "range");

std::string name_in(const std::string& variable) { return variable.substr(0, variable.find('=')); }
std::string value_of(const std::string& variable) { return variable.substr(variable.find('=') + 1); }
std::string placeholder_for(const std::string& secret) {
  return str("stockade-{}-placeholder", name_in(secret));
}

bool holds_credentials(std::string_view header) {
  return std::ranges::any_of(names("auth", "key", "token", "secret"),
                             [&](auto word) { return mentions(header, word); });
}

Words values_of(Words variables) {
  std::ranges::transform(variables, variables.begin(), value_of);
  return variables;
}

// The operator's URL may have a path, which no request may leave.
Result<void> check_client_request(const http::ClientRequest& request) {
  std::string path = http::percent_decoded(request.target.substr(0, request.target.find('?')));
  std::ranges::replace_if(path, [](char byte) { return byte == '\\' || byte == ';'; }, '/');
  if (!request.target.starts_with('/') || contains(split(path, '/'), ".."))
    return invalid("its target is not a plain path");
  for (const auto& [name, value] : request.headers) {
    if (printable(value) != value) return invalid("its header {} is not text", name);
  }
  return {};
}

// Passes an answer on as it comes. A provider may quote the key, in an error for example.
class ResponseRelay {
 public:
  ResponseRelay(const Peer& client, const http::ClientRequest& request, const Redactor& redactor)
      : client_(&client),
        redactor_(&redactor),
        body_(redactor),
        in_chunks_(request.takes_chunks && request.method != "HEAD") {}

  unsigned status() const { return status_; }

  bool pass_on(const http::Response& part) {
    if (std::exchange(status_, part.status) == 0) {
      in_chunks_ = in_chunks_ && part.status != 204 && part.status != 304;
      std::string head = str("HTTP/1.1 {} \r\nConnection: close\r\n{}", part.status,
                             in_chunks_ ? "Transfer-Encoding: chunked\r\n" : "");
      for (const auto& [name, value] : part.headers) {
        if (!contains(own_headers, name)) head += str("{}: {}\r\n", name, redactor_->redact(value));
      }
      if (!client_->send(head + "\r\n")) return false;
    }
    return send_body(body_.take(part.body)).has_value();
  }

  Result<void> finish() {
    TRY(send_body(body_.rest()));
    return in_chunks_ ? client_->send("0\r\n\r\n") : Result<void>();
  }

 private:
  Result<void> send_body(const std::string& bytes) const {
    if (bytes.empty()) return {};
    return client_->send(in_chunks_ ? str("{:x}\r\n{}\r\n", bytes.size(), bytes) : bytes);
  }

  const Peer* client_;
  const Redactor* redactor_;
  RedactedStream body_;
  bool in_chunks_;
  unsigned status_ = 0;
};

}  // namespace

Result<GatewayRoute> parse_gateway_route(std::string_view text) {
  const size_t equals = text.find('=');
  const std::string_view url = equals == std::string_view::npos ? "" : text.substr(equals + 1);
  if (equals == 0 || (!url.starts_with("http://") && !url.starts_with("https://")) || mentions(url, '@'))
    return invalid("expected VARIABLE=URL, such as ANTHROPIC_BASE_URL=https://api.anthropic.com");
  return GatewayRoute{std::string(text.substr(0, equals)), TRY(http::parse_endpoint(url))};
}

Words placeholders_for(const Words& secrets) {
  Words variables;
  for (const std::string& secret : secrets)
    variables.push_back(str("{}={}", name_in(secret), placeholder_for(secret)));
  return variables;
}

Gateway::Gateway(GatewayRoute route, const Words& variables, std::optional<UpstreamProxy> upstream)
    : route_(std::move(route)),
      upstream_(std::move(upstream)),
      log_(values_of(route_.secrets.empty() ? variables : placeholders_for(route_.secrets)),
           !route_.secrets.empty()) {}

void Gateway::attach(size_t number, BoxSpec& spec, Channels& channels) {
  const auto port = static_cast<uint16_t>(first_gateway_port + number);
  spec.network.mode = NetworkMode::loopback;
  spec.network.unproxied = {std::string(gateway_host)};
  spec.environment.variables.push_back(str("{}=http://{}:{}", route_.variable, gateway_host, port));
  channels.listeners.push_back(
      service_.listen({.port = port, .host = gateway_address}, std::bind_front(&Gateway::serve, this)));
}

// The key goes only into the headers that hold credentials. A provider might store or echo any other.
Result<http::Response> Gateway::send(const http::ClientRequest& request, http::Request how) const {
  how.method = request.method;
  how.target = request.target;
  how.body = request.body;
  for (auto [name, value] : request.headers) {
    for (const std::string& secret : route_.secrets) {
      const std::string placeholder = placeholder_for(secret);
      if (const size_t at = value.find(placeholder); at != std::string::npos && holds_credentials(name))
        value.replace(at, placeholder.size(), value_of(secret));
    }
    if (!contains(own_headers, name)) how.headers[name] = value;
  }
  if (!upstream_) return http::send(route_.server, how);
  const Peer tunnel = TRY(
      connect_through(*upstream_, TRY(parse_host_port(host_and_port(route_.server.host, route_.server.port))),
                      how.cancel_fd));
  how.socket = tunnel.fd();
  return http::send(route_.server, how);
}

Result<void> Gateway::serve(const Peer& client) {
  auto request =
      http::read_request({std::bind_front(&Peer::receive, &client), std::bind_front(&Peer::send, &client)},
                         largest_model_request);
  const Result<void> checked = request ? check_client_request(*request) : Failure(request.error());
  if (!checked) return client.send(error_response("400 Bad Request", checked.error()));

  ResponseRelay answer(client, *request, redactor_);
  const auto answered = send(*request, {.timeout = 24h,
                                        .cancel_fd = client.stop_fd(),
                                        .on_part = std::bind_front(&ResponseRelay::pass_on, &answer)});
  ProviderLog::Exchange exchange{std::move(*request)};
  if (answered) {
    exchange.status = answered->status;
    const auto pause = answered->headers.find("retry-after");
    if (pause != answered->headers.end())
      exchange.retry_after = std::min<uint64_t>(to_number(pause->second).value_or(2), 60) * 1s;
  } else {
    exchange.message = answered.error().message;
    exchange.was_cut_short = answered.error().kind == ErrorKind::cancelled;
    if (exchange.was_cut_short) exchange.status = answer.status();
  }
  log_.add(std::move(exchange));
  if (answered) return answer.finish();
  return answer.status() == 0 ? client.send(error_response("502 Bad Gateway", answered.error()))
                              : Result<void>();
}

Result<void> Gateway::check_provider(int cancel_fd) const {
  const auto probe = [&](const http::ClientRequest& request) {
    const auto answer =
        send(request, {.cancel_fd = cancel_fd, .on_part = [](const http::Response&) { return false; }});
    return answer ? answer->status : 0;
  };
  return log_.check(route_.server.url, probe, cancel_fd);
}

Result<void> Gateway::check_providers(const Gateways& gateways, const NetworkLog& network, int cancel_fd) {
  // A model that the agent has reached in any way could ask for a wrong path on purpose, to escape its score.
  const auto is_agents = [](const ConnectionRecord& each) { return each.step == "agent" && each.allowed(); };
  const bool may_have_model = std::ranges::any_of(gateways, &ProviderLog::was_reached, &Gateway::log_) ||
                              std::ranges::any_of(network.records(), is_agents);
  for (const Gateway& gateway : gateways) {
    TRY(gateway.check_provider(cancel_fd));
    if (!may_have_model) TRY(gateway.log_.check_url(gateway.route_.server.url));
  }
  return {};
}

json::object Gateway::report() const {
  return {{"variable", valid_utf8(route_.variable)},
          {"url", valid_utf8(route_.server.url)},
          {"statuses", log_.statuses()}};
}

}  // namespace stockade::trial
