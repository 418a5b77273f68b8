// The two clocks. How promptly they act is for the benchmark to say.
#include <csignal>

#include "support/boxes.h"

namespace stockade::test {
namespace {

TEST(Time, BusyLoopEndsAtTheCpuLimit) {
  ProbeBox box;
  ASSERT_THAT(box.run(probe("spin 400ms")), Is(Status::ok));
  const Outcome outcome = box.run(probe("spin 20s"), {.cpu_time = 300ms, .wall_time = 60s});
  EXPECT_THAT(outcome, Is(Status::cpu_time_limit));
  EXPECT_THAT(outcome.cpu_time, AllOf(Ge(300ms), Le(10s)));
}

TEST(Time, ChildrenCountEvenIfNobodyWaitsForThem) {
  ProbeBox box;
  for (const char* steps : {"spin-children 8 200ms", "spin-unseen 16 100ms"}) {
    EXPECT_THAT(box.run(probe(steps), {.cpu_time = 500ms, .wall_time = 60s}), Is(Status::cpu_time_limit))
        << steps;
  }
}

TEST(Time, SleeperEndsAtTheWallLimit) {
  const Outcome outcome = run(probe("sleep 60s"), {.wall_time = 1s});
  EXPECT_THAT(outcome, Is(Status::wall_time_limit));
  EXPECT_THAT(outcome.wall_time, AllOf(Ge(1s), Le(30s)));
}

TEST(Time, StoppingItselfDoesNotStopTheClock) {
  EXPECT_THAT(run(probe(str("raise {}", SIGSTOP)), {.wall_time = 1s}), Is(Status::wall_time_limit));
}

TEST(Time, CpusCapsTheRate) {
  const Outcome outcome = run(probe("spin-children 2 200ms"), unhurried({.millicpus = 250}));
  EXPECT_THAT(outcome, Is(Status::ok));
  EXPECT_THAT(outcome.wall_time, Ge(1200ms));
}

TEST(Time, CrowdingItsOwnProcessorDoesNotBlameTheHost) {
  ProbeBox box;
  for (const uint64_t millicpus : {100U, 1000U}) {
    const Limits limits{.cpu_time = 1h, .wall_time = 2s, .millicpus = millicpus};
    const Outcome outcome = box.run(probe("spin-children 32 2s"), limits);
    // The host may really be busy, but then the box has had less than its quota for the wall limit. It
    // runs for a moment more while it is killed.
    const bool was_starved =
        outcome.retryable() && outcome.cpu_time * 1000 < (limits.wall_time + 100ms) * millicpus;
    if (!was_starved) {
      EXPECT_THAT(outcome, Is(Status::wall_time_limit)) << millicpus;
    }
  }
}

TEST(Time, OverloadedHostIsNotASlowProgram) {
  const uint32_t processor = own_processors().front();
  const Folder folder;
  // Each in a session of its own, or automatic grouping would give all of them together one share.
  const Process load = folder.start(str(R"(for i in {{1..12}}; do
    setpriv --pdeathsig KILL setsid taskset -c {} $PROBE spin 10s &
  done; touch started; wait)",
                                        processor));
  ASSERT_TRUE(eventually([&] { return folder.has("started"); }));

  ProbeBox box({.confinement = {.pinned_cpus = {processor}}});
  EXPECT_THAT(box.run(probe("spin 300ms"), {.cpu_time = 1s}), AnyOf(Is(Status::ok), BlamesTheHost()));
  EXPECT_THAT(box.run(probe("sleep 60s"), {.cpu_time = 1s}), Is(Status::wall_time_limit));
}

}  // namespace
}  // namespace stockade::test
