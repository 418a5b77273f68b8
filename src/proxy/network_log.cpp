#include "proxy/network_log.h"

#include "formats/outcome_json.h"

namespace stockade {

void NetworkLog::add(ConnectionRecord record) {
  constexpr size_t most_of_each = 10'000;
  const std::scoped_lock lock(mutex_);
  size_t& count = record.allowed() ? allowed_ : denied_;
  if (++count <= most_of_each) records_.push_back(std::move(record));
}

std::vector<ConnectionRecord> NetworkLog::records() const {
  const std::scoped_lock lock(mutex_);
  return records_;
}

void NetworkLog::add_to(json::object& object) const {
  const std::scoped_lock lock(mutex_);
  json::array& entries = object["network"].emplace_array();
  for (const ConnectionRecord& record : records_) {
    json::object entry{{"host", record.server.host},
                       {"port", record.server.port},
                       {"allowed", record.allowed()},
                       {"reason", name(record.decision)},
                       {"error", text_or_null(record.error)}};
    if (!record.step.empty()) entry["step"] = json_text(record.step);
    entries.push_back(std::move(entry));
  }
  object["network_omitted"] = allowed_ + denied_ - records_.size();
}

}  // namespace stockade
