// Work on numbered items, done by several threads and taken in order.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "base/thread.h"
#include "base/units.h"

namespace stockade {

template <class Value>
class ParallelMap : Immovable {
 public:
  using Task = std::function<Value(size_t thread)>;

  struct Work {
    size_t count = 0;
    // Called with rising numbers, by one thread at a time. Only the task that it gives runs in parallel.
    std::function<Task(size_t number)> prepare;
    // No task starts while the values that wait to be taken weigh this much.
    size_t most_weight = 0;
    std::function<size_t(const Value&)> weigh = [](const Value&) { return 1; };
  };

  // With no threads, or on a host that has none to spare, `take` does the work itself as thread 0.
  ParallelMap(Work work, size_t threads) : work_(std::move(work)) {
    while (threads_.size() < std::min(threads, work_.count)) {
      auto thread = start_thread([this, index = threads_.size()] { run_tasks(index); });
      if (!thread) break;
      threads_.push_back(std::move(*thread));
    }
  }

  // Waits for the tasks that have started.
  ~ParallelMap() {
    std::unique_lock lock(mutex_);
    next_ = work_.count;
    lock.unlock();
    room_.notify_all();
    std::ranges::for_each(threads_, &std::thread::join);
  }

  // Each number must be higher than the last. The items between are skipped, or their values are dropped.
  Value take(size_t number) {
    if (threads_.empty()) return work_.prepare(number)(0);
    std::unique_lock lock(mutex_);
    wanted_ = number;
    next_ = std::max(next_, number);
    while (!held_.empty() && held_.begin()->first < number) std::ignore = pop_first();
    wanted_is_done_.wait(lock, [&] { return held_.contains(number); });
    ++wanted_;
    return pop_first();
  }

  // Whether the item after the last one that was taken is ready by then.
  bool wait_until(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    return threads_.empty() ||
           wanted_is_done_.wait_until(lock, deadline, [&] { return held_.contains(wanted_); });
  }

  size_t waiting_to_be_taken() {
    const std::scoped_lock lock(mutex_);
    return held_.size();
  }

 private:
  Value pop_first() {
    Value value = std::move(held_.extract(held_.begin()).mapped());
    weight_ -= work_.weigh(value);
    room_.notify_all();
    return value;
  }

  void run_tasks(size_t thread) {
    std::unique_lock lock(mutex_);
    while (true) {
      room_.wait(lock, [&] { return next_ >= work_.count || weight_ < work_.most_weight; });
      if (next_ >= work_.count) return;
      const size_t number = next_++;
      const Task task = work_.prepare(number);
      lock.unlock();
      Value value = task(thread);
      lock.lock();
      if (number < wanted_) continue;
      weight_ += work_.weigh(value);
      held_.emplace(number, std::move(value));
      if (number == wanted_) wanted_is_done_.notify_one();
    }
  }

  Work work_;
  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable wanted_is_done_;
  std::map<size_t, Value> held_;
  size_t weight_ = 0;
  size_t next_ = 0;
  size_t wanted_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace stockade
