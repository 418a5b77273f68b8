#include "sandbox/warden/proc_scan.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"

namespace stockade::sandbox {
namespace {

Duration collected_cpu_time() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

Bytes anonymous_in_kernel() {
  return keyed_number(read_setting("/proc/meminfo"), "AnonPages").value_or(0) * 1_KiB;
}

// Where a pair of user and system times is.
constexpr size_t own_pair = 11;
constexpr size_t childrens_pair = 13;

Duration ticks_in(std::string_view stat, size_t pair) {
  const auto fields = fields_of_stat(stat);
  uint64_t ticks = 0;
  for (size_t i = pair; i < pair + 2 && i < fields.size(); ++i) ticks += to_number(fields[i]).value_or(0);
  return Duration(1s) / sysconf(_SC_CLK_TCK) * static_cast<int64_t>(ticks);
}

}  // namespace

ProcScan::ProcScan() : collected_before_(collected_cpu_time()) {}

void ProcScan::count_whole_kernel() { anonymous_before_ = anonymous_in_kernel(); }

ProcTotals ProcScan::take() {
  std::map<uint64_t, Duration> earlier = std::exchange(own_times_, {});
  ProcTotals totals{.cpu_time = collected_cpu_time() - collected_before_};
  const Fd proc = open_folder("/proc").value_or(Fd());
  for (const std::string& pid : list_folder(proc.get()).value_or(Words())) {
    const uint64_t number = to_number(pid).value_or(1);
    if (number == 1) continue;
    const std::string status = read_setting(pid + "/status", proc.get());
    const std::string stat = read_setting(pid + "/stat", proc.get());
    const Duration own_time = own_times_[number] = ticks_in(stat, own_pair);
    seen_ += own_time - std::min(own_time, earlier[number]);
    totals.cpu_time += own_time + ticks_in(stat, childrens_pair);
    totals.anonymous += keyed_number(status, "RssAnon").value_or(0) * 1_KiB;
    totals.shared += keyed_number(status, "RssShmem").value_or(0) * 1_KiB;
    totals.threads += keyed_number(status, "Threads").value_or(0);
  }
  if (anonymous_before_)
    totals.whole = std::max(anonymous_in_kernel(), *anonymous_before_) - *anonymous_before_;
  totals.cpu_time = std::max(totals.cpu_time, seen_);
  return totals;
}

}  // namespace stockade::sandbox
