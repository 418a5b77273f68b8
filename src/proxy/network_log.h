// Every connection that a proxy let through or denied.
#pragma once

#include <mutex>

#include "formats/json.h"
#include "policy/host_port.h"

namespace stockade {

enum class AccessDecision : uint8_t { listed, not_listed, private_address, malformed };
constexpr auto names_of(AccessDecision) {
  return names("listed", "not_listed", "private_address", "malformed");
}

struct ConnectionRecord {
  std::string step;  // which of a trial's boxes asked
  HostPort server;
  AccessDecision decision = AccessDecision::listed;
  std::string error;  // why it was denied, or why a listed server could not be reached

  bool allowed() const { return decision == AccessDecision::listed; }
};

// May be shared between threads. Denials have room of their own, so a flood of requests cannot hide one.
class NetworkLog {
 public:
  void add(ConnectionRecord record);
  std::vector<ConnectionRecord> records() const;

  // As `network` and `network_omitted`.
  void add_to(json::object& object) const;

 private:
  mutable std::mutex mutex_;
  std::vector<ConnectionRecord> records_;
  size_t allowed_ = 0;
  size_t denied_ = 0;
};

}  // namespace stockade
