// The memory limit counts what a program uses, not what it reserves or what the kernel caches for it.
#include <future>

#include "support/boxes.h"

namespace stockade::test {
namespace {

TEST(Memory, TouchingMoreThanTheLimitEndsTheRun) {
  ProbeBox box;
  ASSERT_THAT(box.run(probe("touch 256M"), unhurried()), Is(Status::ok));
  const Outcome outcome = box.run(probe("touch 256M"), unhurried({.memory = 64_MiB}));
  EXPECT_THAT(outcome, Is(Status::memory_limit));
  EXPECT_EQ(outcome.blame(), Blame::program);
  EXPECT_THAT(outcome.limits_hit, ElementsAre(Limit::memory));
  EXPECT_THAT(outcome.memory, AllOf(Ge(56_MiB), Le(68_MiB)));
}

TEST(Memory, SharedMemoryChildrenAndScratchAllCount) {
  ProbeBox box;
  for (const char* steps : {"touch-shared 96M", "touch-children 4 24M 20s", "write /dev/shm/big 96M"}) {
    EXPECT_THAT(box.run(probe(steps), unhurried({.memory = 64_MiB})), Is(Status::memory_limit)) << steps;
  }
}

TEST(Memory, ParentCannotHideItsKilledChild) {
  EXPECT_THAT(run(shell("$PROBE touch 256M; exit 0"), unhurried({.memory = 64_MiB})),
              Is(Status::memory_limit));
}

TEST(Memory, PeakIsReportedThoughItWasFreed) {
  const Outcome outcome = run(shell("$PROBE touch 48M; $PROBE touch 8M"), unhurried());
  EXPECT_THAT(outcome, Is(Status::ok));
  EXPECT_THAT(outcome.memory, AllOf(Ge(46_MiB), Le(56_MiB)));
}

TEST(Memory, UntouchedReservationIsFree) {
  EXPECT_THAT(run(probe("reserve 8G"), {.memory = 256_MiB}), Is(Status::ok));
}

TEST(Memory, StackMayUseTheLimitAndThreadsStillStart) {
  ProbeBox box;
  EXPECT_THAT(box.run(probe("recurse 200M + threads 16"), unhurried({.memory = 256_MiB})), Is(Status::ok));
  EXPECT_THAT(box.run(probe("recurse 200M"), unhurried({.stack = 8_MiB})), Is(Status::signaled));
}

TEST(Memory, ReadingAColdFileIsNotUsingMemory) {
  std::string writes;
  std::string reads;
  std::string sizes;
  for (int i = 0; i < 20; ++i) {
    writes += str("write {0} 10M + evict {0} + ", i);
    reads += str("read {} + ", i);
    sizes += str("{}\n", 10_MiB);
  }
  ProbeBox box({.root = {.scratch = Scratch::disk}});
  const Outcome outcome = box.run(probe(writes + reads + "exit 0"), unhurried({.memory = 32_MiB}));
  EXPECT_THAT(outcome, Says(sizes));
  EXPECT_THAT(outcome.memory, Le(8_MiB));
}

TEST(Memory, EachRunShowsOnlyItsOwnUse) {
  ProbeBox box;
  const Outcome heavy = box.run(probe("touch 100M + spin 2s"), unhurried());
  EXPECT_THAT(heavy, Is(Status::ok));
  EXPECT_THAT(heavy.memory, Ge(98_MiB));
  EXPECT_THAT(heavy.cpu_time, Ge(2s));

  const Outcome killed = box.run(probe("touch 100M"), unhurried({.memory = 32_MiB}));
  EXPECT_THAT(killed, Is(Status::memory_limit));
  EXPECT_THAT(killed.memory, Le(36_MiB));

  const Outcome light = box.run(probe("exit 0"));
  EXPECT_THAT(light, Is(Status::ok));
  EXPECT_THAT(light.memory, Le(4_MiB));
  EXPECT_THAT(light.cpu_time, Le(heavy.cpu_time / 2));
  EXPECT_THAT(light.limits_hit, IsEmpty());
}

TEST(Memory, BoxesAtOnceDoNotShareALimit) {
  std::array<std::future<Outcome>, 4> outcomes;
  for (auto& outcome : outcomes) {
    outcome = std::async([] { return run(probe("touch 40M + sleep 1s"), unhurried({.memory = 64_MiB})); });
  }
  for (auto& outcome : outcomes) EXPECT_THAT(outcome.get(), Is(Status::ok));
}

}  // namespace
}  // namespace stockade::test
