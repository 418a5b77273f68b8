// What the threads of a box are doing, from its /proc.
#pragma once

#include <sys/types.h>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "base/fd.h"
#include "base/units.h"

namespace stockade::sandbox {

using Streams = std::set<std::pair<dev_t, ino_t>>;

enum class StreamWait : uint8_t { none, with_timeout, indefinite };

// `thread` is a folder in `proc`. Where the kernel does not tell, the wait is taken to be indefinite.
StreamWait stream_wait_of(const std::string& thread, int proc, const Streams& streams);

// Calls `visit` for each process but PID 1, with the IDs of its threads. If `cgroup` is not empty, it skips
// the processes that are in no cgroup of that name.
void for_each_process(int proc, const std::string& cgroup,
                      const std::function<void(const Words& threads)>& visit);

struct ThreadActivity {
  bool runnable = false;       // some thread is running, or waiting for a processor
  StreamWait stream_wait{};    // the longest of any thread
  Duration proven_runnable{};  // since the last scan, the longest that the kernel counted for any one thread
  Duration wardens_wait{};     // since the last scan, for a processor
};

class ThreadScan {
 public:
  explicit ThreadScan(std::string cgroup) : cgroup_(std::move(cgroup)) {}

  // `interval` is the time since the last scan. Only with `streams` does it find `stream_wait`.
  ThreadActivity scan(Duration interval, const Streams* streams);

 private:
  struct Thread {
    Duration runnable_time{};
    bool runnable = false;
  };

  std::string cgroup_;
  std::map<std::string, Thread> threads_;
  std::optional<Duration> wardens_wait_;
};

}  // namespace stockade::sandbox
