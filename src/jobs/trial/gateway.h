// An agent's way to its model. The box has a placeholder for the key, and only the gateway has the key.
#pragma once

#include <list>

#include "box/service.h"
#include "jobs/trial/provider_log.h"
#include "jobs/trial/redact.h"
#include "policy/box_spec.h"
#include "proxy/network_log.h"

namespace stockade::trial {

struct GatewayRoute {
  std::string variable;
  http::Endpoint server;
  Words secrets;  // NAME=VALUE, for this server alone
};

Result<GatewayRoute> parse_gateway_route(std::string_view text);

// NAME=VALUE, with a placeholder for each value.
Words placeholders_for(const Words& secrets);

class Gateway;
using Gateways = std::list<Gateway>;

class Gateway : Immovable {
 public:
  // The variables are those that the agent has as they are, as NAME=VALUE.
  Gateway(GatewayRoute route, const Words& variables, std::optional<UpstreamProxy> upstream);

  // It must be `number` among the box's gateways.
  void attach(size_t number, BoxSpec& spec, Channels& channels);
  void begin_agents_turn() { log_.begin_agents_turn(); }
  void stop() { service_.stop(); }

  // After that: fails if the agent's last requests failed, and a provider or a wrong URL is to blame. To
  // tell, it may make a few requests itself.
  static Result<void> check_providers(const Gateways& gateways, const NetworkLog& network, int cancel_fd);

  json::object report() const;

 private:
  Result<void> check_provider(int cancel_fd) const;
  Result<void> serve(const Peer& client);
  Result<http::Response> send(const http::ClientRequest& request, http::Request how) const;

  GatewayRoute route_;
  Redactor redactor_{route_.secrets};
  std::optional<UpstreamProxy> upstream_;
  ProviderLog log_;
  Service service_;  // last, since its threads use the rest
};

}  // namespace stockade::trial
