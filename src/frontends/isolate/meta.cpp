#include "frontends/isolate/meta.h"

#include <csignal>

#include "formats/encoding.h"

namespace stockade::isolate {
namespace {

struct Ending {
  std::string_view status;
  std::string message;
  std::optional<int> exit_code;
  std::optional<int> signal;
  bool killed = false;
};

// isolate has no --waive, so that part of a remedy is cut off.
Ending fault(Error error) {
  for (const std::string_view waiver : {"; or accept", ", or accept"}) {
    if (const size_t at = error.remedy.find(waiver); at != std::string::npos)
      error.remedy.replace(at, std::string::npos, ".");
  }
  return {"XX", error.describe()};
}

Ending ending_of(const Outcome& outcome, const CommandLine& request, int interruption) {
  const bool killed = outcome.signal == SIGKILL;
  if (outcome.status == Status::cancelled) {
    const std::string message = str("Stopped, since the sandbox got signal {}", interruption);
    return interruption == SIGABRT ? Ending{"XX", message} : Ending{"SG", message, {}, interruption, true};
  }
  if (outcome.error && outcome.error->is_about_the_command()) return {"RE", outcome.error->message, 127};
  if (outcome.error) return fault(*outcome.error);
  if (outcome.status == Status::memory_limit)
    return {"SG", "Out of memory, so died of signal 9", {}, SIGKILL};
  if (outcome.status == Status::cpu_time_limit || (request.time > 0s && outcome.cpu_time > request.time))
    return {.status = "TO", .message = "Time limit exceeded", .killed = killed};
  if (outcome.status == Status::wall_time_limit)
    return {.status = "TO", .message = "Time limit exceeded, by the wall clock", .killed = killed};
  if (outcome.status == Status::disk_limit) return {"SG", "Disk quota exceeded", {}, SIGKILL, true};
  if (outcome.signal) return {"SG", str("Died of signal {}", *outcome.signal), {}, outcome.signal};
  const int code = outcome.exit_code.value_or(0);
  return {code == 0 ? "" : "RE", str("Exited with code {}", code), code};
}

Meta conclude(std::string text, const Ending& ending) {
  if (ending.exit_code) text += str("exitcode:{}\n", *ending.exit_code);
  if (ending.signal) text += str("exitsig:{}\n", *ending.signal);
  if (ending.killed) text += "killed:1\n";
  if (ending.status.empty()) return {text};
  const std::string message = printable(ending.message);
  return {str("{}status:{}\nmessage:{}\n", text, ending.status, message), message,
          ending.status == "XX" ? exit_sandbox_failed : exit_program_failed};
}

}  // namespace

Meta describe_run(const Outcome& outcome, const CommandLine& request, int interruption) {
  const double time = in_seconds(outcome.cpu_time);
  const double wall = in_seconds(outcome.wall_time);
  const auto& [largest_process, voluntary, forced] = outcome.usage;
  std::string figures = str("time:{:.3f}\ntime-wall:{:.3f}\nmax-rss:{}\ncsw-voluntary:{}\ncsw-forced:{}\n",
                            time, wall, largest_process / 1_KiB, voluntary, forced);
  if (request.cgroups) figures += str("cg-mem:{}\n", outcome.memory / 1_KiB);
  if (outcome.status == Status::memory_limit) figures += "cg-oom-killed:1\n";
  Meta meta = conclude(std::move(figures), ending_of(outcome, request, interruption));
  if (meta.exit_code == 0) meta.status_line = str("OK ({:.3f} s of CPU time, {:.3f} s in all)", time, wall);
  return meta;
}

Meta describe_fault(const Error& error) { return conclude("", fault(error)); }

}  // namespace stockade::isolate
