#include "policy/outcome.h"

namespace stockade {

std::optional<Status> status_for(Limit limit) {
  switch (limit) {
    case Limit::cpu_time: return Status::cpu_time_limit;
    case Limit::wall_time: return Status::wall_time_limit;
    case Limit::memory: return Status::memory_limit;
    case Limit::output: return Status::output_limit;
    case Limit::file_size: return Status::file_size_limit;
    case Limit::disk: return Status::disk_limit;
    case Limit::processes: return Status::process_limit;
    default: return std::nullopt;
  }
}

Blame Outcome::blame() const {
  switch (status) {
    case Status::ok: return Blame::none;
    case Status::rejected:
    case Status::cancelled: return Blame::request;
    case Status::sandbox_error: return Blame::infrastructure;
    default: return Blame::program;
  }
}

std::optional<Limit> Outcome::deciding_limit() const {
  for (const Limit limit : every<Limit>()) {
    if (status_for(limit) == status) return limit;
  }
  return std::nullopt;
}

void Outcome::fail_with(Error cause) {
  status = cause.blame() == Blame::request ? Status::rejected : Status::sandbox_error;
  error = std::move(cause);
}

}  // namespace stockade
