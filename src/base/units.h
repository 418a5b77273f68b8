// Times and sizes, as people write and read them.
#pragma once

#include <chrono>

#include "base/result.h"

namespace stockade {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;
using Bytes = uint64_t;

using namespace std::chrono_literals;

constexpr Bytes operator""_KiB(unsigned long long count) { return count << 10; }
constexpr Bytes operator""_MiB(unsigned long long count) { return count << 20; }
constexpr Bytes operator""_GiB(unsigned long long count) { return count << 30; }

// "500ms", "2s", "10m", "1h", or "1.5" for seconds.
Result<Duration> parse_time(std::string_view text);

// "64K", "256M", "1GiB", "256mb" (all binary), or bytes.
Result<Bytes> parse_size(std::string_view text);

// A plain number that may have a fraction, in thousandths: "0.5" is 500.
Result<uint64_t> parse_thousandths(std::string_view text);

// Processor numbers in the kernel's list format: "0,2-3".
Result<std::vector<uint32_t>> parse_cpu_list(std::string_view text);

std::string format_time(Duration time);
std::string format_size(Bytes size);

inline double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace stockade
