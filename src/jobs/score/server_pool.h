// Servers that share a batch. Any thread may use it.
#pragma once

#include <mutex>

#include "http/client.h"
#include "jobs/score/tally.h"

namespace stockade::score {

class ServerPool {
 public:
  explicit ServerPool(int cancel_fd) : cancel_fd_(cancel_fd) {}

  // Credentials in the URL override the token.
  Result<void> add(std::string url, const std::string& token);

  // Uses the least busy healthy server, and another after a fault. Fails if a server refuses the caller.
  Result<Grade> judge(const json::object& request);

 private:
  struct Member {
    http::Endpoint server;
    http::Headers headers;
    size_t busy = 0;
    Clock::time_point resting_until;
  };

  using Faults = std::map<const Member*, size_t>;  // how often each server has failed one request

  // Null when every server has had its attempts.
  Member* choose(Faults& faults);

  int cancel_fd_;
  std::mutex mutex_;
  std::vector<Member> members_;
};

}  // namespace stockade::score
