#include "store/consumer.h"

#include "base/poll.h"
#include "base/thread.h"

namespace stockade::store {
namespace {

constexpr Duration polling_period = 100ms;  // for what other servers do

// A server with no room claims one more only when no other has wanted it for this long.
constexpr Duration time_for_idle_servers = 3 * polling_period;

}  // namespace

Result<void> Consumer::start(Hooks hooks) {
  hooks_ = std::move(hooks);
  threads_.push_back(TRY(start_thread([this] { keep_claiming(); })));
  threads_.push_back(TRY(start_thread([this] { run_periodic_tasks(); })));
  return {};
}

void Consumer::drain() {
  const std::scoped_lock lock(mutex_);
  is_draining_ = true;
}

void Consumer::stop() {
  std::unique_lock lock(mutex_);
  is_stopped_ = true;
  lock.unlock();
  woken_.notify_one();
  stopping_.notify_one();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  lock.lock();
  for (const std::string& id : std::exchange(claimed_, {}))
    best_effort(store_->release(id, Store::Reason::stopping));
}

void Consumer::wake() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  woken_.notify_one();
}

void Consumer::keep_claiming() {
  std::unique_lock lock(mutex_);
  while (!is_stopped_) {
    woken_.wait_for(lock, polling_period, [&] { return is_woken_ || is_stopped_; });
    is_woken_ = false;
    if (is_stopped_ || !not_begun_.empty() || (is_draining_ && waits_.empty())) continue;
    const size_t claimed = claimed_.size();
    lock.unlock();
    auto taken = store_->claim(claimed < hooks_.capacity() ? 0s : time_for_idle_servers);
    if (!taken) report(taken.error());
    std::optional<Claim> claim = taken ? std::move(*taken) : std::nullopt;
    lock.lock();
    // It may be one that this server is still running, whose lease ran out while the store was away.
    if (!claim || !claimed_.insert(claim->submission.id).second) continue;
    not_begun_ = claim->submission.id;
    lock.unlock();
    hooks_.on_claim(std::move(*claim));
    lock.lock();
  }
}

void Consumer::run_periodic_tasks() {
  struct PeriodicTask {
    Result<void> (Consumer::*work)();
    Duration period;
    Clock::time_point due;
  };
  std::array tasks{PeriodicTask{&Consumer::renew_leases, store_->settings().lease / 4},
                   PeriodicTask{&Consumer::check_waits, 0s},
                   PeriodicTask{&Consumer::count_and_expire, 2 * polling_period}};
  std::unique_lock lock(mutex_);
  while (!stopping_.wait_for(lock, polling_period, [&] { return is_stopped_; })) {
    lock.unlock();
    for (PeriodicTask& task : tasks) {
      if (Clock::now() < task.due) continue;
      task.due = Clock::now() + task.period;
      if (const auto done = (this->*task.work)(); !done) report(done.error());
    }
    lock.lock();
  }
}

Result<void> Consumer::renew_leases() {
  std::unique_lock lock(mutex_);
  const Words ids(claimed_.begin(), claimed_.end());
  lock.unlock();
  return ids.empty() ? Result<void>() : store_->renew(ids);
}

Result<void> Consumer::check_waits() {
  end_waits([](uint64_t, const Wait& wait) { return Clock::now() >= wait.deadline; });
  std::set<std::string> over;
  std::unique_lock lock(mutex_);
  for (const auto& [key, wait] : waits_) over.insert(wait.id);
  lock.unlock();
  if (over.empty()) return {};
  for (const std::string& id : TRY(store_->unfinished_among({over.begin(), over.end()}))) over.erase(id);
  end_waits([&](uint64_t, const Wait& wait) { return over.contains(wait.id); });
  return {};
}

Result<void> Consumer::count_and_expire() {
  const uint64_t waiting = TRY(store_->count_waiting());
  std::unique_lock lock(mutex_);
  backlog_ = waiting;
  lock.unlock();
  return store_->remove_some_expired();
}

void Consumer::begin(const std::string& id) {
  std::unique_lock lock(mutex_);
  if (not_begun_ == id) not_begun_.clear();
  lock.unlock();
  wake();
}

void Consumer::forget(const std::string& id) {
  std::unique_lock lock(mutex_);
  claimed_.erase(id);
  lock.unlock();
  wake();
}

// If either of these two fails, the lease runs out and the submission is claimed again.
void Consumer::release(const std::string& id, Store::Reason reason) {
  forget(id);
  best_effort(store_->release(id, reason));
}

void Consumer::leave_queue(const std::string& id) {
  best_effort(store_->leave_queue(id));
  forget(id);
}

Result<void> Consumer::finish(const std::string& id, const Finding& finding, Store::Then then,
                              int cancel_fd) {
  auto stored = store_->finish(id, finding, then);
  for (; !stored; stored = store_->finish(id, finding, then)) {
    report(stored.error());
    if (!ready_within(3 * polling_period, cancel_fd)) continue;
    release(id, Store::Reason::stopping);
    return stored;
  }
  if (then == Store::Then::leave_queue) forget(id);
  end_waits([&](uint64_t, const Wait& wait) { return wait.id == id; });
  return {};
}

void Consumer::await(uint64_t key, std::string id, Clock::time_point deadline, std::function<void()> then) {
  const std::scoped_lock lock(mutex_);
  waits_[key] = {std::move(id), deadline, std::move(then)};
}

void Consumer::end_wait(uint64_t key) {
  end_waits([&](uint64_t each, const Wait&) { return each == key; });
}

void Consumer::end_waits(const std::function<bool(uint64_t, const Wait&)>& is_over) {
  std::vector<std::function<void()>> calls;
  std::unique_lock lock(mutex_);
  for (auto next = waits_.begin(); next != waits_.end();) {
    const auto each = next++;
    if (is_over(each->first, each->second)) calls.push_back(std::move(waits_.extract(each).mapped().then));
  }
  lock.unlock();
  for (const auto& call : calls) call();
}

Consumer::Load Consumer::load() const {
  const std::scoped_lock lock(mutex_);
  return {backlog_, claimed_.size()};
}

// While the store is away, every attempt fails in the same way.
void Consumer::report(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < next_report_) return;
  next_report_ = Clock::now() + 5s;
  hooks_.on_error(error);
}

}  // namespace stockade::store
