// Whether a sleeping thread waits for one of its run's streams, from the system call that /proc shows it in.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>

namespace stockade {

using Streams = std::set<std::pair<dev_t, ino_t>>;

enum class StreamWait : uint8_t { none, with_timeout, indefinite };

// `thread` is a folder in `proc`. Where the kernel does not tell, the wait is taken to be indefinite.
StreamWait stream_wait_of(const std::string& thread, int proc, const Streams& streams);

}  // namespace stockade
