// The figures of docs/performance.md. Run it with scripts/bench.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <thread>

#include "backend/native/native.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "box/box.h"

namespace stockade {
namespace {

void print(std::string_view line) { best_effort(write_all(STDOUT_FILENO, str("{}\n", line))); }

double in_ms(Duration time) { return in_seconds(time) * 1000; }
double in_mib(Bytes size) { return static_cast<double>(size) / 1_MiB; }

Duration median(std::vector<Duration> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Result<void> spawn(const std::vector<std::string>& command) {
  if (TRY(Process::spawn({.arguments = command})).wait() != 0)
    return fail(ErrorKind::setup_failed, "{} failed", command.front());
  return {};
}

class Bench {
 public:
  Bench(const Backend& backend, const std::string& build)
      : stockade_(path_from(build, "stockade")),
        box_(backend, {.mounts = {{path_from(build, "stockade-probe"), "/opt/probe"}}}) {}

  // Returns whether every goal was met.
  Result<bool> run() {
    TRY(compare_starts("back to back", 0ms, 40, 25));
    TRY(compare_starts("with 100 ms pauses", 100ms, 50, 1));
    print("\nAccuracy, the worst of 10 runs each");
    TRY(measure_overshoot());
    TRY(measure_cpu_time());
    TRY(measure_memory());
    const Bytes resident =
        TRY(number_from({"flood", "2", "8M", "+", "show-status", "1", "VmHWM"})).first * 1_KiB;
    goal("warden's resident memory", str("{:.2f}M", in_mib(resident)), "under 2M", resident < 2_MiB);
    return met_;
  }

 private:
  static constexpr int repeats = 10;

  struct Contender {
    std::string_view name;
    std::function<Result<void>()> start;
    std::vector<Duration> times;
  };

  void goal(std::string_view what, std::string_view figure, std::string_view target, bool met) {
    print(str("  {:<46}{:>10}   {}: {}", what, figure, target, met ? "met" : "MISSED"));
    met_ = met_ && met;
  }

  Result<Outcome> expecting(Status status, std::vector<std::string> command, const Limits& limits = {}) {
    Outcome outcome = box_.run(std::move(command), limits);
    if (outcome.error) return Failure(*outcome.error);
    if (outcome.status != status)
      return fail(ErrorKind::setup_failed, "a run ended as {}", name(outcome.status));
    return outcome;
  }

  Result<std::pair<uint64_t, Outcome>> number_from(std::vector<std::string> steps) {
    steps.insert(steps.begin(), "/opt/probe");
    Outcome outcome = TRY(expecting(Status::ok, std::move(steps)));
    return std::pair(to_number(trim(outcome.standard_output.value_or(""))).value_or(0), std::move(outcome));
  }

  // The contenders take turns in short bursts, so that a change in the machine's load meets them all, and
  // each still pays for the work that the kernel puts off.
  Result<void> compare_starts(std::string_view title, Duration pause, int rounds, int burst) {
    const std::vector<std::string> bubblewrap{
        "bwrap",  "--unshare-all", "--ro-bind", "/usr", "/usr",      "--symlink", "usr/bin",
        "/bin",   "--symlink",     "usr/lib",   "/lib", "--symlink", "usr/lib64", "/lib64",
        "--proc", "/proc",         "--dev",     "/dev", "--tmpfs",   "/tmp",      "/bin/true"};
    std::array contenders{Contender{"bare spawn", [] { return spawn({"/bin/true"}); }},
                          Contender{"bubblewrap, with no limits", [&] { return spawn(bubblewrap); }},
                          Contender{"stockade run, with every default limit",
                                    [&] { return spawn({stockade_, "run", "--", "/bin/true"}); }},
                          Contender{"another run in an open box", [&]() -> Result<void> {
                                      return TRY(expecting(Status::ok, {"/bin/true"})), Result<void>();
                                    }}};
    for (int round = 0; round < rounds; ++round) {
      for (Contender& contender : contenders) {
        std::this_thread::sleep_for(pause);
        const auto began = Clock::now();
        for (int i = 0; i < burst; ++i) TRY(contender.start());
        contender.times.push_back((Clock::now() - began) / burst);
      }
    }
    print(str("\n/bin/true {}, {} runs each", title, rounds * burst));
    const double bare = in_ms(median(contenders[0].times));
    const double rival = in_ms(median(contenders[1].times));
    for (const Contender& contender : contenders) {
      const double time = in_ms(median(contender.times));
      print(str("  {:<46}{:>7.2f} ms   {:>5.2f} x bare   {:.2f} x bubblewrap", contender.name, time,
                time / bare, time / rival));
    }
    const double ratio = in_ms(median(contenders[2].times)) / rival;
    goal("stockade run over bubblewrap", str("{:.2f}", ratio), "at most 1", ratio <= 1);
    return {};
  }

  Result<void> measure_overshoot() {
    const Limits limits{.cpu_time = 250ms, .wall_time = 10s, .millicpus = 2000};
    Duration worst{};
    for (int i = 0; i < repeats; ++i) {
      const std::string processes = i % 2 == 0 ? "1" : "2";
      const Outcome outcome =
          TRY(expecting(Status::cpu_time_limit, {"/opt/probe", "spin-children", processes, "5s"}, limits));
      worst = std::max(worst, outcome.cpu_time - limits.cpu_time);
    }
    goal("CPU time of a busy loop past its limit", str("{:.1f} ms", in_ms(worst)), "within 20 ms",
         worst <= 20ms);
    return {};
  }

  // The truth is the program's own reading of its CPU clock, just before it exits.
  Result<void> measure_cpu_time() {
    for (const char* time : {"10ms", "300ms"}) {
      Duration worst{};
      for (int i = 0; i < repeats; ++i) {
        const auto [truth, outcome] = TRY(number_from({"spin", time, "+", "show-cpu-time"}));
        worst = std::max(worst, std::chrono::abs(outcome.cpu_time - Duration(truth)));
      }
      goal(str("error in the CPU time of {}", time), str("{:.2f} ms", in_ms(worst)), "within 5% or 2 ms",
           worst <= std::max<Duration>(TRY(parse_time(time)) / 20, 2ms));
    }
    return {};
  }

  // The truth is the program's own count of its anonymous pages.
  Result<void> measure_memory() {
    for (const char* size : {"8M", "200M"}) {
      Bytes worst = 0;
      for (int i = 0; i < repeats; ++i) {
        const auto [kibibytes, outcome] =
            TRY(number_from({"touch", size, "+", "sleep", "50ms", "+", "show-status", "self", "RssAnon"}));
        const Bytes truth = kibibytes * 1_KiB;
        worst = std::max(worst, std::max(truth, outcome.memory) - std::min(truth, outcome.memory));
      }
      goal(str("error in a memory peak of {}", size), str("{:.2f}M", in_mib(worst)), "within 5% or 2M",
           worst <= std::max(TRY(parse_size(size)) / 20, 2_MiB));
    }
    return {};
  }

  std::string stockade_;
  Box box_;
  bool met_ = true;
};

Result<bool> bench() {
  const auto backend = TRY(make_native_backend({}));
  return Bench(*backend, TRY(own_folder())).run();
}

}  // namespace
}  // namespace stockade

int main() {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const auto met = stockade::bench();
  if (!met) stockade::print(met.error().describe());
  return met.value_or(false) ? 0 : 1;
}
