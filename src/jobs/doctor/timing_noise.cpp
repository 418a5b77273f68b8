#include <set>

#include "base/file.h"
#include "base/path.h"
#include "jobs/doctor/doctor.h"

namespace stockade::doctor {
namespace {

struct Host {
  std::string root;

  std::string operator[](std::string_view path) const { return read_setting(path_from(root, path)); }
  std::string cpu(std::string_view path) const { return (*this)[str("sys/devices/system/cpu/{}", path)]; }

  // The different values that the processors have for one of their files.
  std::set<std::string> per_processor(std::string_view file) const {
    std::set<std::string> values;
    for (const uint32_t number : parse_cpu_list(cpu("online")).value_or(std::vector<uint32_t>()))
      values.insert(cpu(str("cpu{}/{}", number, file)));
    values.erase("");
    return values;
  }
};

struct Check {
  std::string_view name;
  bool (*is_unsteady)(const Host&);
  std::string_view steady;
  std::string_view unsteady;
  std::string_view remedy;
};

constexpr auto checks = std::to_array<Check>({
    {"swap", [](const Host& host) { return split(host["proc/swaps"], '\n').size() > 1; }, "there is none",
     "swap is on; a box never uses it, but it can stall the host", "Run `swapoff -a`."},
    {"smt", [](const Host& host) { return host.cpu("smt/active") == "1"; }, "no two processors share a core",
     "processors share cores, so one box slows another",
     "Write `off` to /sys/devices/system/cpu/smt/control, or --pin boxes to different cores."},
    {"governor",
     [](const Host& host) {
       return std::ranges::any_of(host.per_processor("cpufreq/scaling_governor"),
                                  [](const std::string& each) { return each != "performance"; });
     },
     "no governor varies the clock", "the clock speed follows the load",
     "Run `cpupower frequency-set -g performance`."},
    {"turbo",
     [](const Host& host) {
       return host.cpu("intel_pstate/no_turbo") == "0" || host.cpu("cpufreq/boost") == "1";
     },
     "no boost is reported", "the clock speed follows the temperature",
     "In /sys/devices/system/cpu, write 1 to intel_pstate/no_turbo or 0 to cpufreq/boost."},
    {"aslr", [](const Host& host) { return host["proc/sys/kernel/randomize_va_space"] != "0"; },
     "addresses are not randomised", "addresses differ from run to run, and with them cache behaviour",
     "Pass --aslr off where times must repeat."},
    {"huge_pages",
     [](const Host& host) {
       return mentions(host["sys/kernel/mm/transparent_hugepage/enabled"], "[always]");
     },
     "transparent huge pages are not forced on programs",
     "transparent huge pages come by luck, which moves times and memory",
     "Write `madvise` to /sys/kernel/mm/transparent_hugepage/enabled."},
    {"core_types",
     [](const Host& host) {
       return !host["sys/devices/cpu_atom/cpus"].empty() || host.per_processor("cpu_capacity").size() > 1;
     },
     "all cores are alike", "some cores are faster than others", "--pin boxes to cores of one type."},
    {"core_pattern",
     [](const Host& host) { return host["proc/sys/kernel/core_pattern"].find_first_of("|@") == 0; },
     "core dumps obey --core",
     "core dumps go to a helper on the host whatever --core says, so a crash is slow",
     "Run `sysctl kernel.core_pattern=core`."},
    {"schedstat", [](const Host& host) { return host["proc/self/schedstat"].empty(); },
     "the kernel tells a starved box from a slow one",
     "the kernel does not say how long a thread waits, so a starved box may be reported as wall_time_limit",
     "Use a kernel that was built with CONFIG_SCHED_INFO, as those of the usual distributions are."},
});

}  // namespace

std::vector<Finding> check_steadiness(const std::string& root) {
  const Host host{root};
  std::vector<Finding> findings;
  for (const Check& check : checks) {
    const bool unsteady = check.is_unsteady(host);
    findings.push_back({std::string(check.name), unsteady ? Health::warning : Health::ok,
                        std::string(unsteady ? check.unsteady : check.steady),
                        std::string(unsteady ? check.remedy : "")});
  }
  return findings;
}

}  // namespace stockade::doctor
