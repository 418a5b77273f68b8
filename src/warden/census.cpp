#include "warden/census.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

namespace stockade {
namespace {

Duration collected_cpu_time() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

// The process's own and its collected children's. The fields follow its name, which may hold anything.
Duration cpu_time_in(std::string_view stat) {
  constexpr size_t utime = 11;
  constexpr size_t cstime = 14;
  const auto fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  uint64_t ticks = 0;
  for (size_t i = utime; i <= cstime && i < fields.size(); ++i) ticks += to_number(fields[i]).value_or(0);
  return Duration(1s) / sysconf(_SC_CLK_TCK) * static_cast<int64_t>(ticks);
}

}  // namespace

Census take_census() {
  Census census{.cpu_time = collected_cpu_time()};
  const Fd proc = open_folder("/proc").value_or(Fd());
  for (const std::string& pid : list_folder(proc.get()).value_or(std::vector<std::string>())) {
    if (to_number(pid).value_or(1) == 1) continue;
    const std::string status = read_setting(pid + "/status", proc.get());
    census.cpu_time += cpu_time_in(read_setting(pid + "/stat", proc.get()));
    census.anonymous += keyed_number(status, "RssAnon").value_or(0) * 1_KiB;
    census.shared += keyed_number(status, "RssShmem").value_or(0) * 1_KiB;
    census.threads += keyed_number(status, "Threads").value_or(0);
  }
  return census;
}

}  // namespace stockade
