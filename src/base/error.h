// What went wrong, whose fault it is, and what to do about it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/enum_names.h"

namespace stockade {

enum class Blame : uint8_t { none, program, request, infrastructure };
constexpr auto names_of(Blame) { return names("none", "program", "request", "infrastructure"); }

// The public `error.kind`, listed in docs/outcome.md. The table in error.cpp says what each kind means.
enum class ErrorKind : uint8_t {
  invalid_request,
  unsupported,
  command_not_found,
  command_not_executable,
  checker_failed,
  grader_failed,
  reference_failed,
  preflight_failed,
  build_failed,
  no_such_box,
  unauthorized,
  cancelled,

  limit_unenforceable,
  isolation_unavailable,
  setup_failed,
  io_failed,
  protocol_violation,
  toolchain_missing,
  image_missing,
  runtime_failed,
  seccomp_failed,
  permission_denied,

  host_out_of_memory,
  host_out_of_pids,
  host_out_of_disk,
  host_out_of_descriptors,
  host_busy,
  cpu_starved,
  box_lost,
  box_removed,
  backend_unreachable,
  quota_exceeded,
  unschedulable,
  evicted,
  provider_unavailable,
};
std::span<const std::string_view> names_of(ErrorKind);

struct Error {
  ErrorKind kind = ErrorKind::setup_failed;
  std::string message;
  std::string remedy;
  int code = 0;  // the errno behind it, if any

  Blame blame() const;
  bool retryable() const;
  // The host ran short, or its disk failed. That says nothing of the file or the request at hand.
  bool is_host_failure() const;
  bool is_about_the_command() const {
    return kind == ErrorKind::command_not_found || kind == ErrorKind::command_not_executable;
  }

  // "message. remedy", with the kind's usual remedy if this error has none of its own.
  std::string describe() const;
  std::string advice() const;
};

// "cannot <action>: <reason>". A shortage gets its own kind; anything else is `otherwise`.
Error system_error(int code, std::string_view action, ErrorKind otherwise = ErrorKind::setup_failed);

}  // namespace stockade
