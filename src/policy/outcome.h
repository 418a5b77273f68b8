// How a run ended, and who is to blame.
#pragma once

#include "policy/evidence.h"

namespace stockade {

enum class Status : uint8_t {
  ok,
  nonzero_exit,
  signaled,
  cpu_time_limit,
  wall_time_limit,
  memory_limit,
  output_limit,
  file_size_limit,
  disk_limit,
  process_limit,
  rejected,
  cancelled,
  sandbox_error,
};
constexpr auto names_of(Status) {
  return names("ok", "nonzero_exit", "signaled", "cpu_time_limit", "wall_time_limit", "memory_limit",
               "output_limit", "file_size_limit", "disk_limit", "process_limit", "rejected", "cancelled",
               "sandbox_error");
}

struct Outcome {
  Status status = Status::sandbox_error;
  std::optional<int> exit_code;
  std::optional<int> signal;
  Duration cpu_time{};
  Duration wall_time{};
  Duration starved_time{};
  Bytes memory = 0;
  Usage usage;
  std::vector<Limit> limits_hit;
  std::string backend;
  std::vector<Limit> waived;
  bool network_waived = false;
  bool no_loopback = false;  // as in its policy
  std::optional<Error> error;

  std::optional<std::string> standard_output;  // raw bytes, where the stream was captured
  std::optional<std::string> standard_error;
  bool truncated = false;
  Words not_copied;  // asked for from the workspace, but missing or not a plain file

  Blame blame() const;
  bool retryable() const { return error && error->retryable(); }

  // The limit that the status names.
  std::optional<Limit> deciding_limit() const;

  // Makes `cause` the reason for this outcome, whatever the program did.
  void fail_with(Error cause);
};

// The status of a run that `limit` ended, for the limits that can end one.
std::optional<Status> status_for(Limit limit);

// For an outcome that is not the program's doing.
Result<void> check_ran(const Outcome& outcome);

// The first line of standard error, or else of standard output, or else the status.
std::string first_words(const Outcome& outcome);

}  // namespace stockade
