// A server's share of a store's queue. One thread claims submissions as there is room for them. Another
// renews their leases, watches for the results that clients wait for, and removes those that have expired.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "store/store.h"

namespace stockade::store {

// Any thread may use it.
class Consumer : Immovable {
 public:
  struct Hooks {
    std::function<size_t()> capacity;  // how many submissions could be running now
    std::function<void(Claim)> on_claim;
    std::function<void(const Error&)> on_error;
  };

  // The store must outlive it.
  explicit Consumer(Store& store) : store_(&store) {}
  ~Consumer() { stop(); }

  Result<void> start(Hooks hooks);

  // From now on, it claims only while a client is waiting.
  void drain();

  // Gives back every claim that it still has.
  void stop();

  // Something has been added to the queue.
  void wake();

  // A worker begins each claim, and then either releases it or finishes it.
  void begin(const std::string& id);
  void release(const std::string& id, Store::Reason reason);

  // Keeps trying while the store fails, until `cancel_fd` is readable. The claim is over unless it stays.
  Result<void> finish(const std::string& id, const Finding& finding, Store::Then then, int cancel_fd);
  void leave_queue(const std::string& id);

  // Calls `then` once: when the submission is finished or gone, at the deadline, or at `end_wait(key)`.
  void await(uint64_t key, std::string id, Clock::time_point deadline, std::function<void()> then);
  void end_wait(uint64_t key);

  struct Load {
    uint64_t backlog = 0;  // that were waiting in the store's queue a moment ago
    size_t claimed = 0;
  };
  Load load() const;

 private:
  struct Wait {
    std::string id;
    Clock::time_point deadline;
    std::function<void()> then;
  };

  void keep_claiming();
  void run_periodic_tasks();
  Result<void> renew_leases();
  Result<void> check_waits();
  Result<void> count_and_expire();
  void end_waits(const std::function<bool(uint64_t key, const Wait& wait)>& is_over);
  void forget(const std::string& id);
  void report(const Error& error);

  Store* store_;
  Hooks hooks_;
  mutable std::mutex mutex_;
  std::condition_variable woken_;
  std::condition_variable stopping_;
  std::set<std::string> claimed_;
  std::string not_begun_;  // one of those, or none
  std::map<uint64_t, Wait> waits_;
  uint64_t backlog_ = 0;
  Clock::time_point next_report_;
  bool is_woken_ = false;
  bool is_draining_ = false;
  bool is_stopped_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace stockade::store
