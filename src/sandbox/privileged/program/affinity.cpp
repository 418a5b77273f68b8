// The processors and the memory nodes that a program may use.
#include "sandbox/privileged/program/confine.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace stockade::sandbox {
namespace {

Result<void> pin(const std::vector<uint32_t>& cpus) {
  if (cpus.empty()) return {};
  cpu_set_t wanted{};
  cpu_set_t given{};
  for (const uint32_t cpu : cpus) CPU_SET(cpu, &wanted);
  if (sched_setaffinity(0, sizeof wanted, &wanted) == 0) sched_getaffinity(0, sizeof given, &given);
  for (const uint32_t cpu : cpus) {
    if (!CPU_ISSET(cpu, &given)) return invalid("pin: processor {} is not available here", cpu);
  }
  return {};
}

// It starts from the processor that the scheduler chose.
Result<void> narrow_to(uint64_t millicpus) {
  cpu_set_t allowed{};
  TRY(sys(sched_getaffinity(0, sizeof allowed, &allowed), "list the processors"));
  const auto first = static_cast<uint32_t>(std::max(sched_getcpu(), 0));
  std::vector<uint32_t> cpus;
  for (uint32_t i = 0; i < CPU_SETSIZE && cpus.size() * 1000 < millicpus; ++i) {
    if (const uint32_t cpu = (first + i) % CPU_SETSIZE; CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return pin(cpus);
}

Result<void> bind_memory(const std::vector<uint32_t>& nodes) {
  if (nodes.empty()) return {};
  cpu_set_t wanted{};  // the same kind of mask
  cpu_set_t allowed{};
  const bool one_node =
      syscall(SYS_get_mempolicy, nullptr, &allowed, CPU_SETSIZE, nullptr, MPOL_F_MEMS_ALLOWED) < 0 &&
      errno == ENOSYS;
  if (one_node) CPU_SET(0, &allowed);
  for (const uint32_t node : nodes) {
    if (!CPU_ISSET(node, &allowed)) return invalid("memory node {} is not available here", node);
    CPU_SET(node, &wanted);
  }
  if (!one_node) TRY(sys(syscall(SYS_set_mempolicy, MPOL_BIND, &wanted, CPU_SETSIZE), "choose memory nodes"));
  return {};
}

}  // namespace

Result<void> set_affinity(const Start& start, bool has_cpu_quota) {
  TRY(pin(start.confinement.pinned_cpus));
  if (!has_cpu_quota) TRY(narrow_to(start.limits.millicpus));
  return bind_memory(start.confinement.memory_nodes);
}

}  // namespace stockade::sandbox
