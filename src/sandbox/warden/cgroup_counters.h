// Reading the files of a cgroup, v1 or v2. A file that is not open reads as empty.
#pragma once

#include "base/fd.h"
#include "base/units.h"

namespace stockade {

std::string read_counter(const Fd& counter);
std::optional<uint64_t> number_in(const Fd& counter);
uint64_t sum_of(std::string_view table, std::initializer_list<std::string_view> keys);

Bytes unreclaimable(std::string_view memory_stat);
Bytes reclaimable(std::string_view memory_stat);

// From v2's cpu.stat, or else v1's cpuacct.usage.
std::optional<Duration> cpu_time_in(const Fd& cpu_stat, const Fd& cpuacct_usage);

}  // namespace stockade
