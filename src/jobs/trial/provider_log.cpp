#include "jobs/trial/provider_log.h"

#include "base/poll.h"

namespace stockade::trial {
namespace {

bool is_refusal(unsigned status) { return status == 401 || status == 402 || status == 403; }
bool is_misdirected(unsigned status) { return status / 100 == 3 || status == 404 || status == 405; }
bool is_unavailable(unsigned status) {
  return status == 0 || status == 429 || (status >= 500 && status != 501);
}

std::string path_of(const http::ClientRequest& request) {
  return request.target.substr(0, std::min<size_t>(request.target.find('?'), 200));
}

// Nothing of the agent's making is left but the path.
http::ClientRequest plain_request(const http::ClientRequest& like, const std::string& header,
                                  const std::string& value) {
  http::ClientRequest request{like.method, path_of(like), {{header, value}}};
  if (like.method != "POST") return request;
  request.headers["content-type"] = "application/json";
  request.body = "{}";
  return request;
}

}  // namespace

bool ProviderLog::has_credentials(const http::ClientRequest& request) const {
  return std::ranges::any_of(request.headers, [&](const auto& header) {
    return std::ranges::any_of(keys_, [&](const std::string& key) { return mentions(header.second, key); });
  });
}

void ProviderLog::add(Exchange exchange) {
  constexpr size_t flood = 20;  // requests in ten seconds
  const std::scoped_lock lock(mutex_);
  ++statuses_[exchange.status];
  latest_starts_.push_back(Clock::now());
  if (latest_starts_.size() > flood) latest_starts_.pop_front();
  exchange.is_flood = latest_starts_.size() == flood && Clock::now() - latest_starts_.front() < 10s;
  const std::string method = exchange.request.method;
  if (method != "GET" && method != "POST") return;
  if (is_misdirected(exchange.status)) {
    misdirected_ = str("{} for {}", exchange.status, path_of(exchange.request));
  } else if (method == "POST") {
    was_reached_ = true;
  }
  if (exchange.status / 100 == 2 && (!needs_key_ || has_credentials(exchange.request))) {
    failed_.erase(method);
    if (method == "POST") failed_.clear();
    good_[method] = std::move(exchange.request);
  } else if (is_refusal(exchange.status) || is_unavailable(exchange.status)) {
    failed_[method] = std::move(exchange);
  }
}

// An agent can make a request fail, but it cannot make one fail that has succeeded before.
bool ProviderLog::is_outage(const Exchange& failed, const http::ClientRequest* good, const Probe& probe,
                            int cancel_fd) const {
  if (failed.status == 429 && (failed.is_flood || ready_within(failed.retry_after, cancel_fd))) return false;
  if (good != nullptr && is_unavailable(probe(*good))) return true;
  // It has passed, if the very request that failed now succeeds.
  const bool may_have_passed = failed.status != 429 && !failed.was_cut_short;
  if (may_have_passed && probe(failed.request) / 100 == 2) return true;
  if (good != nullptr || (failed.request.method != "POST" && good_.contains("POST"))) return false;
  const bool says_so =
      failed.status > 501 && failed.request.method == "POST" && json_in(failed.request.body).is_object();
  return says_so || is_unavailable(probe(plain_request(failed.request, "authorization",
                                                       "Bearer " + (keys_.empty() ? "" : keys_.front()))));
}

// Without a request that has succeeded, the key must be refused in each of the usual headers.
bool ProviderLog::is_key_refused(const Exchange& failed, const http::ClientRequest* good,
                                 const Probe& probe) const {
  if (good == nullptr && !good_.empty()) good = &good_.rbegin()->second;
  if (good != nullptr) return is_refusal(probe(*good));
  if (failed.status == 403 || !has_credentials(failed.request)) return false;
  for (const std::string& key : keys_) {
    for (const auto& [header, prefix] : {std::pair("authorization", "Bearer "),
                                         {"x-api-key", ""},
                                         {"api-key", ""},
                                         {"x-goog-api-key", ""}}) {
      if (!is_refusal(probe(plain_request(failed.request, header, prefix + key)))) return false;
    }
  }
  return true;
}

Result<void> ProviderLog::check(const std::string& url, const Probe& probe, int cancel_fd) const {
  for (const auto& [method, failed] : failed_) {
    const http::ClientRequest* good = good_.contains(method) ? &good_.at(method) : nullptr;
    if (is_refusal(failed.status) && is_key_refused(failed, good, probe))
      return fail(ErrorKind::unauthorized, "{} refuses the key, with the status {}", url, failed.status)
          .advise("Renew the agent's credentials.");
    if (is_unavailable(failed.status) && is_outage(failed, good, probe, cancel_fd))
      return fail(ErrorKind::provider_unavailable, "the agent's model failed: {}",
                  failed.status == 0 ? failed.message : str("{} answered {}", url, failed.status))
          .advise("Try again later.");
  }
  return {};
}

void ProviderLog::begin_agents_turn() {
  misdirected_.clear();
  was_reached_ = false;
}

Result<void> ProviderLog::check_url(const std::string& url) const {
  if (misdirected_.empty()) return {};
  return invalid("--gateway: no request of the agent's reached a model; {} answered {}", url, misdirected_)
      .advise("Check the URL, and the name of the model.");
}

json::object ProviderLog::statuses() const {
  const std::scoped_lock lock(mutex_);
  json::object counts;
  for (const auto& [status, count] : statuses_) counts[status == 0 ? "none" : str("{}", status)] = count;
  return counts;
}

}  // namespace stockade::trial
