#include "proxy/proxy.h"

#include <arpa/inet.h>

#include "protocol/relay.h"
#include "proxy/request.h"

namespace stockade {
namespace {

// Away from 127.0.0.1, where a program has servers of its own. The listed names follow it.
constexpr uint32_t proxy_address = 0x7F4D'0001;
constexpr uint16_t proxy_port = 3128;

// A client that has closed looks like one that has only finished sending, and would keep its place for ever.
constexpr Duration longest_half_closed_silence = 5min;

std::string dotted(uint32_t address) {
  return str("{}.{}.{}.{}", address >> 24, (address >> 16) & 255, (address >> 8) & 255, address & 255);
}

// The loopback address that a client in the box already uses for this host, if there is one.
std::optional<uint32_t> loopback_address_of(const std::string& host) {
  if (host == "localhost") return INADDR_LOOPBACK;
  in_addr address{};
  if (!host.starts_with("127.") || inet_pton(AF_INET, host.c_str(), &address) != 1) return std::nullopt;
  return ntohl(address.s_addr);
}

Result<void> join_peers(const Peer& client, const Peer& server) {
  constexpr FlowId outward = 0;
  constexpr FlowId inward = 1;
  Link nobody(Fd(), Link::Peer::hostile);
  Relay relay(nobody);
  Duplex near = TRY(socket_duplex(TRY(duplicate(client.fd()))));
  Duplex far = TRY(socket_duplex(TRY(duplicate(server.fd()))));
  relay.add(outward, std::move(near.source), std::move(far.sink));
  relay.add(inward, std::move(far.source), std::move(near.sink));
  while (!relay.empty()) {
    const auto deadline =
        relay.has(outward) ? Clock::time_point::max() : Clock::now() + longest_half_closed_silence;
    Poll poll;
    relay.watch(poll);
    poll.watch(client.stop_fd());
    poll.wake_by(deadline);
    TRY(poll.wait());
    if (poll.ready(client.stop_fd()) || Clock::now() >= deadline) break;
    TRY(relay.pump(poll));
  }
  return {};
}

// Closing on a request that is still coming would reset the connection, and the client might miss the answer.
Result<void> send_refusal(const Peer& client, std::string_view status, const Error& error) {
  TRY(client.send(error_response(status, error)));
  shutdown(client.fd(), SHUT_WR);
  for (std::string unwanted; TRY(client.receive(unwanted));) unwanted.clear();
  return {};
}

// Nothing if the client closed without a word.
Result<std::optional<ProxyRequest>> read_proxy_request(const Peer& client) {
  for (std::string received; TRY(client.receive(received));) {
    if (auto request = TRY(parse_proxy_request(received))) return request;
  }
  return std::nullopt;
}

}  // namespace

Proxy::Proxy(std::vector<HostPort> listed, NetworkLog& log, std::string step)
    : rules_{listed}, listed_(std::move(listed)), log_(&log), step_(std::move(step)) {
  std::ranges::copy_if(listed_, std::back_inserter(patterns_), &HostPort::is_pattern);
  std::erase_if(listed_, std::mem_fn(&HostPort::is_pattern));
  // Addresses go before names, so that 127.0.0.1 gets the listener if localhost is listed with the same port.
  std::vector<HostPort> named_ones;
  std::ranges::remove_copy_if(listed_, std::back_inserter(named_ones), &HostPort::is_address);
  std::erase_if(listed_, std::not_fn(&HostPort::is_address));
  listed_.insert(listed_.end(), named_ones.begin(), named_ones.end());
  std::set<std::pair<uint32_t, uint16_t>> taken{{proxy_address, proxy_port}};
  for (const HostPort& server : listed_) {
    const auto first = std::ranges::find(listed_, server.host, &HostPort::host);
    const auto own = loopback_address_of(server.host);
    const uint32_t address = own.value_or(proxy_address + 1 + static_cast<uint32_t>(first - listed_.begin()));
    if ((own || !server.is_address()) && taken.emplace(address, server.port).second)
      forwards_.push_back({server, address});
  }
}

void Proxy::prepare(BoxSpec& spec) {
  rules_.upstream = spec.network.upstream;
  spec.network.mode = NetworkMode::loopback;
  if (!patterns_.empty()) spec.network.name_server = dotted(name_server_address);
  bool lists_loopback = false;
  for (const Forward& forward : forwards_) {
    if (loopback_address_of(forward.server.host)) {
      lists_loopback = true;
    } else if (std::ranges::count(spec.network.aliases, forward.server.host, &Alias::name) == 0) {
      spec.network.aliases.push_back({forward.server.host, dotted(forward.address)});
    }
  }
  Words variables;
  for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"})
    variables.push_back(str("{}=http://{}:{}", name, dotted(proxy_address), proxy_port));
  // If the host's loopback is listed, requests for loopback go through the proxy too, so denials are logged.
  Words direct = spec.network.unproxied;
  if (!lists_loopback && std::ranges::count(listed_, "::1", &HostPort::host) == 0)
    direct.insert(direct.begin(), {"localhost", "127.0.0.1", "::1"});
  for (const char* name : {"no_proxy", "NO_PROXY"}) {
    if (!direct.empty()) variables.push_back(str("{}={}", name, join(direct, ",")));
  }
  spec.environment.variables.insert(spec.environment.variables.begin(), variables.begin(), variables.end());
}

void Proxy::attach(Channels& channels) {
  channels.listeners.push_back(service_.listen({.port = proxy_port, .host = proxy_address},
                                               [this](const Peer& client) { return serve_proxy(client); }));
  for (const auto& [server, address] : forwards_)
    channels.listeners.push_back(
        service_.listen({.port = server.port, .host = address}, forwarding_to(server)));
  channels.name_patterns = patterns_;
  channels.connect_by_name = [this](const HostPort& asked) -> Result<Duplex> {
    return service_.accept(forwarding_to(TRY(parse_host_port(asked.text()))));
  };
}

Service::Handler Proxy::forwarding_to(HostPort server) {
  return [this, server = std::move(server)](const Peer& client) -> Result<void> {
    return join_peers(client, TRY(open(server, client.stop_fd())));
  };
}

void Proxy::note(const ConnectionRecord& record) {
  if (!record.allowed()) denied_any_ = true;
  if (record.allowed() && !record.error.empty()) failed_any_ = true;
  log_->add(record);
}

Result<Peer> Proxy::open(const HostPort& server, int stop_fd) {
  ConnectionRecord record{step_, server};
  auto opened = rules_.dial(record, stop_fd);
  if (!opened) record.error = opened.error().message;
  note(record);
  return with_kind(record.allowed() ? ErrorKind::provider_unavailable : ErrorKind::invalid_request,
                   std::move(opened));
}

Result<void> Proxy::serve_proxy(const Peer& client) {
  const auto read = read_proxy_request(client);
  if (!read && read.error().kind == ErrorKind::invalid_request) {
    note({step_, {}, AccessDecision::malformed, read.error().message.substr(0, 400)});
    return send_refusal(client, "400 Bad Request", read.error());
  }
  const std::optional<ProxyRequest> request = TRY(read);
  if (!request) return {};
  const auto server = open(request->server, client.stop_fd());
  if (!server)
    return send_refusal(client, server.error().retryable() ? "502 Bad Gateway" : "403 Forbidden",
                        server.error());
  if (request->tunnel) TRY(client.send("HTTP/1.1 200 Connection established\r\n\r\n"));
  TRY(server->send(request->forwarded));
  return join_peers(client, *server);
}

}  // namespace stockade
