// It uses ptrace, because a shell would notice SIGSTOP, and cgroup v1 has the freezer in another hierarchy.
#include "sandbox/privileged/launcher/pause.h"

#include <sys/ptrace.h>

#include "base/file.h"
#include "base/poll.h"
#include "base/process.h"
#include "base/thread.h"

namespace stockade::sandbox {
namespace {

constexpr Duration longest_pausing = 1min;

// A thread that stays in the kernel for longer is waiting for a stopped one, as after a vfork.
constexpr Duration longest_system_call = 2s;

// Either call may fail, for a thread that has ended or has been seized already.
char interrupt(int proc, const std::string& thread) {
  const auto id = static_cast<pid_t>(to_number(thread).value_or(0));
  ptrace(PTRACE_SEIZE, id, nullptr, nullptr);
  ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
  const std::string stat = read_setting(thread + "/stat", proc);
  const auto fields = fields_of_stat(stat);
  return fields.empty() ? 'X' : fields.front().front();
}

// A thread may start another before it stops, so the list must be the same afterwards.
Result<void> pause_threads(int proc, const std::function<Words()>& list_threads) {
  for (const auto began = Clock::now(); Clock::now() - began < longest_pausing; ready_within(1ms, -1)) {
    const std::string_view still = Clock::now() - began < longest_system_call ? "tTZX" : "tTZXD";
    const Words threads = list_threads();
    const auto moving = std::ranges::count_if(
        threads, [&](const std::string& each) { return !mentions(still, interrupt(proc, each)); });
    if (moving == 0 && list_threads() == threads) return {};
  }
  return fail(ErrorKind::host_busy, "the box's processes could not be paused for the snapshot")
      .advise("Try again. In a container, Stockade needs CAP_SYS_PTRACE for this.");
}

}  // namespace

// When a tracer ends, the kernel lets all its threads go on, and gives them the signals that came meanwhile.
Result<void> while_paused(int proc, const std::function<Words()>& list_threads,
                          const std::function<void()>& work) {
  Result<void> paused;
  const auto trace = [&] {
    paused = pause_threads(proc, list_threads);
    if (paused) work();
  };
  TRY(start_thread(trace)).join();
  return paused;
}

}  // namespace stockade::sandbox
