#include "base/error.h"

#include <cerrno>
#include <cstring>

#include "base/text.h"

namespace stockade {
namespace {

ErrorKind kind_of(int code, ErrorKind otherwise) {
  switch (code) {
    case ENOMEM:
    case ENOBUFS: return ErrorKind::host_out_of_memory;
    case EAGAIN: return ErrorKind::host_out_of_pids;  // as an error, it only comes from making a process
    case ENOSPC:
    case EDQUOT: return ErrorKind::host_out_of_disk;
    case EMFILE:
    case ENFILE: return ErrorKind::host_out_of_descriptors;
    case EIO: return ErrorKind::io_failed;
    default: return otherwise;
  }
}

// A fault of the infrastructure may pass, so that a retry can help, or last until somebody fixes it.
enum class Cause : uint8_t { request, lasting_fault, passing_fault };

struct KindInfo {
  ErrorKind kind;
  std::string_view name;
  Cause cause;
  std::string_view remedy;  // for an error that has none of its own
};

constexpr std::string_view see_doctor = "Run `stockade doctor` to see what this host lacks.";
constexpr auto kinds = std::to_array<KindInfo>({
    {ErrorKind::invalid_request, "invalid_request", Cause::request},
    {ErrorKind::unsupported, "unsupported", Cause::request},
    {ErrorKind::command_not_found, "command_not_found", Cause::request},
    {ErrorKind::command_not_executable, "command_not_executable", Cause::request},
    {ErrorKind::checker_failed, "checker_failed", Cause::request},
    {ErrorKind::grader_failed, "grader_failed", Cause::request},
    {ErrorKind::reference_failed, "reference_failed", Cause::request},
    {ErrorKind::preflight_failed, "preflight_failed", Cause::request},
    {ErrorKind::build_failed, "build_failed", Cause::request},
    {ErrorKind::no_such_box, "no_such_box", Cause::request},
    {ErrorKind::unauthorized, "unauthorized", Cause::request},
    {ErrorKind::cancelled, "cancelled", Cause::request},
    {ErrorKind::limit_unenforceable, "limit_unenforceable", Cause::lasting_fault, see_doctor},
    {ErrorKind::isolation_unavailable, "isolation_unavailable", Cause::lasting_fault, see_doctor},
    {ErrorKind::setup_failed, "setup_failed", Cause::lasting_fault, see_doctor},
    {ErrorKind::io_failed, "io_failed", Cause::lasting_fault},
    {ErrorKind::protocol_violation, "protocol_violation", Cause::lasting_fault,
     "Check that stockade and stockade-warden come from the same build."},
    {ErrorKind::toolchain_missing, "toolchain_missing", Cause::lasting_fault},
    {ErrorKind::image_missing, "image_missing", Cause::lasting_fault},
    {ErrorKind::runtime_failed, "runtime_failed", Cause::lasting_fault},
    {ErrorKind::seccomp_failed, "seccomp_failed", Cause::lasting_fault},
    {ErrorKind::permission_denied, "permission_denied", Cause::lasting_fault},
    {ErrorKind::host_out_of_memory, "host_out_of_memory", Cause::passing_fault,
     "Try again with fewer boxes at once, or give Stockade more memory."},
    {ErrorKind::host_out_of_pids, "host_out_of_pids", Cause::passing_fault,
     "Try again with fewer boxes at once, or raise the pids limit above Stockade."},
    {ErrorKind::host_out_of_disk, "host_out_of_disk", Cause::passing_fault,
     "Free some disk space and try again."},
    {ErrorKind::host_out_of_descriptors, "host_out_of_descriptors", Cause::passing_fault,
     "Try again with fewer boxes at once, or raise `ulimit -n`."},
    {ErrorKind::host_busy, "host_busy", Cause::passing_fault, "Try again."},
    {ErrorKind::cpu_starved, "cpu_starved", Cause::passing_fault, "Try again when the host is less busy."},
    {ErrorKind::box_lost, "box_lost", Cause::passing_fault, "Try again."},
    {ErrorKind::box_removed, "box_removed", Cause::passing_fault, "Try again."},
    {ErrorKind::backend_unreachable, "backend_unreachable", Cause::passing_fault},
    {ErrorKind::quota_exceeded, "quota_exceeded", Cause::passing_fault},
    {ErrorKind::unschedulable, "unschedulable", Cause::passing_fault},
    {ErrorKind::evicted, "evicted", Cause::passing_fault, "Try again."},
    {ErrorKind::provider_unavailable, "provider_unavailable", Cause::passing_fault},
});

constexpr const KindInfo& info_of(ErrorKind kind) {
  return kinds.at(static_cast<size_t>(std::ranges::find(kinds, kind, &KindInfo::kind) - kinds.begin()));
}

// This does not compile if the table skips a kind.
constexpr auto kind_names = [] {
  std::array<std::string_view, kinds.size()> all;
  for (size_t i = 0; i < all.size(); ++i) all.at(i) = info_of(static_cast<ErrorKind>(i)).name;
  return all;
}();

}  // namespace

std::span<const std::string_view> names_of(ErrorKind /*kind*/) { return kind_names; }

Blame Error::blame() const {
  return info_of(kind).cause == Cause::request ? Blame::request : Blame::infrastructure;
}

bool Error::retryable() const { return info_of(kind).cause == Cause::passing_fault; }

bool Error::is_host_failure() const { return retryable() || code == EIO; }

std::string Error::advice() const { return remedy.empty() ? std::string(info_of(kind).remedy) : remedy; }

std::string Error::describe() const {
  const std::string next = advice();
  return next.empty() ? message : str("{}. {}", message, next);
}

Error system_error(int code, std::string_view action, ErrorKind otherwise) {
  const char* reason = strerrordesc_np(code);
  return {.kind = kind_of(code, otherwise),
          .message = str("cannot {}: {}", action, reason != nullptr ? reason : "unknown error"),
          .code = code};
}

}  // namespace stockade
