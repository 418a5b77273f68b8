#include "sandbox/privileged/program/confine.h"

#include <sys/resource.h>

namespace stockade::sandbox {
namespace {

using Resource = decltype(RLIMIT_CPU);

constexpr rlim_t first_mark = 7'777'000'000'000;  // which no real limit is likely to be

Result<rlim_t> ceiling_of(Resource resource) {
  rlimit current{};
  TRY(sys(getrlimit(resource, &current), "read resource limit {}", static_cast<int>(resource)));
  return current.rlim_max;
}

// What counts is the reading back: gVisor refuses to set some limits, even to the value that they have.
Result<void> set_exactly(Resource resource, rlim_t value) {
  rlimit limit{value, value};
  const auto set = sys(setrlimit(resource, &limit), "set resource limit {}", static_cast<int>(resource));
  if (getrlimit(resource, &limit) == 0 && limit.rlim_cur == value && limit.rlim_max == value) return {};
  TRY(set);
  return fail(ErrorKind::limit_unenforceable, "resource limit {} did not take effect",
              static_cast<int>(resource));
}

Result<void> set_at_most(Resource resource, rlim_t value) {
  return set_exactly(resource, std::min(value, TRY(ceiling_of(resource))));
}

// A program that got less than its policy says would be blamed for the difference.
Result<void> grant(const Start& start, Limit limit, Resource resource, rlim_t value) {
  // The C library would give each thread a stack of any finite size.
  if (value == no_limits.stack) value = RLIM_INFINITY;
  auto granted = set_exactly(resource, value);
  if (granted || granted.error().code != EPERM) return granted;
  const rlim_t ceiling = TRY(ceiling_of(resource));
  const bool is_enough = limit == Limit::stack && value == RLIM_INFINITY && ceiling >= start.limits.memory;
  if (is_enough || includes(start.confinement.waived, limit)) return set_at_most(resource, value);
  return fail(ErrorKind::limit_unenforceable, "cannot grant {} of {}: the hard limit above the box is {}",
              name(limit), format_limit(start.limits, limit), ceiling)
      .advise(
          "Ask for less, raise the limit (`ulimit -H`, or a container runtime's), or "
          "accept it with --waive {}.",
          name(limit));
}

}  // namespace

Result<void> set_rlimits(const Start& start, bool count_processes) {
  const Limits& limits = start.limits;
  TRY(grant(start, Limit::stack, RLIMIT_STACK, limits.stack));
  TRY(grant(start, Limit::file_size, RLIMIT_FSIZE, limits.file_size));
  TRY(grant(start, Limit::core, RLIMIT_CORE, limits.core));
  TRY(grant(start, Limit::open_files, RLIMIT_NOFILE, limits.open_files));

  // Only a backstop: the warden's own clock is finer, and counts all processes together.
  TRY(grant(start, Limit::cpu_time, RLIMIT_CPU, static_cast<rlim_t>(limits.cpu_time / 1s) + 2));
  TRY(set_at_most(RLIMIT_NPROC, count_processes ? limits.processes + 1 : RLIM_INFINITY));  // and the warden

  // The rest would otherwise be whatever the owner happened to have.
  TRY(set_at_most(RLIMIT_AS, RLIM_INFINITY));
  TRY(set_at_most(RLIMIT_DATA, RLIM_INFINITY));
  TRY(set_at_most(RLIMIT_MEMLOCK, 8_MiB));
  TRY(set_at_most(RLIMIT_SIGPENDING, 4096));
  TRY(set_exactly(RLIMIT_NICE, 0));
  return set_exactly(RLIMIT_RTPRIO, 0);
}

Result<void> set_process_mark(uint32_t serial) { return set_exactly(RLIMIT_LOCKS, first_mark + serial); }

ProcessMark process_mark(uint32_t serial) { return {"limits", str(" {} ", first_mark + serial)}; }

Result<void> limit_address_space(Bytes size) {
  const rlimit limit{size, size};
  return with_kind(ErrorKind::limit_unenforceable,
                   sys(setrlimit(RLIMIT_AS, &limit), "limit the address space"));
}

}  // namespace stockade::sandbox
