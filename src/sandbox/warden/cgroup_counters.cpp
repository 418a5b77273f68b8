#include "sandbox/warden/cgroup_counters.h"

#include <unistd.h>

namespace stockade {

std::string read_counter(const Fd& counter) {
  std::array<char, 8192> buffer;
  const ssize_t size = counter ? pread(counter.get(), buffer.data(), buffer.size(), 0) : 0;
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

std::optional<uint64_t> number_in(const Fd& counter) { return to_number(trim(read_counter(counter))); }

uint64_t sum_of(std::string_view table, std::initializer_list<std::string_view> keys) {
  uint64_t sum = 0;
  for (const std::string_view key : keys) sum += keyed_number(table, key).value_or(0);
  return sum;
}

// v1 says "rss" where v2 says "anon".
Bytes unreclaimable(std::string_view memory_stat) { return sum_of(memory_stat, {"rss", "anon", "shmem"}); }

Bytes reclaimable(std::string_view memory_stat) {
  return sum_of(memory_stat, {"active_file", "inactive_file", "slab_reclaimable"});
}

std::optional<Duration> cpu_time_in(const Fd& cpu_stat, const Fd& cpuacct_usage) {
  if (const auto used = keyed_number(read_counter(cpu_stat), "usage_usec"))
    return std::chrono::microseconds(*used);
  if (const auto used = number_in(cpuacct_usage)) return Duration(*used);
  return std::nullopt;
}

}  // namespace stockade
