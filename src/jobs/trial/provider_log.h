// How a model's provider has answered an agent, and whether a failure was the provider's fault.
#pragma once

#include <deque>
#include <mutex>

#include "formats/json.h"
#include "http/client_request.h"

namespace stockade::trial {

class ProviderLog {
 public:
  struct Exchange {
    http::ClientRequest request;
    unsigned status = 0;  // or none, for an answer that did not come whole
    std::string message;
    bool was_cut_short = false;  // by the agent's end
    bool is_flood = false;
    Duration retry_after = 2s;
  };

  // Sends a request, and returns the status that it gets now, or 0.
  using Probe = std::function<unsigned(const http::ClientRequest&)>;

  // `keys` are as the agent has them. With `needs_key`, a request that has none says nothing of the provider.
  ProviderLog(Words keys, bool needs_key) : keys_(std::move(keys)), needs_key_(needs_key) {}

  // Any thread may call these two.
  void add(Exchange exchange);
  json::object statuses() const;

  // After the last exchange: fails if the agent's last requests failed, and the provider is to blame.
  Result<void> check(const std::string& url, const Probe& probe, int cancel_fd) const;

  // The next two say nothing of the requests before this call, which are the preflight's.
  void begin_agents_turn();

  // Whether a POST request got an answer other than one such as 404.
  bool was_reached() const { return was_reached_; }

  // For an agent that reached no model: fails if a request got an answer such as 404.
  Result<void> check_url(const std::string& url) const;

 private:
  bool has_credentials(const http::ClientRequest& request) const;
  bool is_outage(const Exchange& failed, const http::ClientRequest* good, const Probe& probe,
                 int cancel_fd) const;
  bool is_key_refused(const Exchange& failed, const http::ClientRequest* good, const Probe& probe) const;

  Words keys_;
  bool needs_key_;

  mutable std::mutex mutex_;
  std::map<unsigned, uint64_t> statuses_;
  std::deque<Clock::time_point> latest_starts_;
  bool was_reached_ = false;
  std::string misdirected_;  // the status and the path of the last such request
  // For each method: the last request that succeeded, and the last that has failed since.
  std::map<std::string, http::ClientRequest> good_;
  std::map<std::string, Exchange> failed_;
};

}  // namespace stockade::trial
