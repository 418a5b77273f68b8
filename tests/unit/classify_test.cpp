#include "policy/classify.h"

#include <rapidcheck.h>

#include "support/boxes.h"

namespace stockade::test {
namespace {

Outcome of(const Evidence& evidence) { return classify(evidence, {}); }

TEST(Classify, ExitAloneIsTakenAtItsWord) {
  EXPECT_THAT(of({.exit_code = 0}), Is(Status::ok));
  EXPECT_THAT(of({.exit_code = 137}), Is(Status::nonzero_exit));
  EXPECT_THAT(of({.signal = 9}), Is(Status::signaled));
  EXPECT_THAT(of({}), BlamesTheHost());
}

TEST(Classify, TimeMemoryAndOutputAlwaysDecide) {
  EXPECT_THAT(of({.exit_code = 0, .cpu_time = 11s}), Is(Status::cpu_time_limit));
  EXPECT_THAT(of({.exit_code = 0, .memory = Shortage::box}), Is(Status::memory_limit));
  EXPECT_THAT(of({.exit_code = 0, .output_cut = true}), Is(Status::output_limit));
  EXPECT_THAT(of({.signal = 9, .stopped_for = Limit::wall_time}), Is(Status::wall_time_limit));
}

TEST(Classify, OtherLimitsOnlyExplainAFailure) {
  for (auto [evidence, status] : {std::pair(Evidence{.processes = Shortage::box}, Status::process_limit),
                                  {Evidence{.disk = Shortage::box}, Status::disk_limit},
                                  {Evidence{.file_at_cap = true}, Status::file_size_limit}}) {
    evidence.exit_code = 0;
    EXPECT_THAT(of(evidence), Is(Status::ok));
    EXPECT_THAT(of(evidence).limits_hit, testing::SizeIs(1));
    evidence.exit_code = 1;
    EXPECT_THAT(of(evidence), Is(status));
  }
}

TEST(Classify, HostsShortageIsNeverTheProgramsFault) {
  EXPECT_THAT(of({.exit_code = 0, .memory = Shortage::host}), BlamesTheHost());
  EXPECT_THAT(of({.stopped_for = Limit::wall_time, .processes = Shortage::host}), BlamesTheHost());
  EXPECT_THAT(of({.exit_code = 1, .disk = Shortage::host}), BlamesTheHost());
  EXPECT_THAT(of({.signal = 9, .starved_out = true}), BlamesTheHost());
}

TEST(Classify, MemoryLeavesOutTheCacheButNotWhatWasSeen) {
  EXPECT_EQ(of({.memory_peak = 100, .memory_cache = 90, .memory_sampled = 5}).memory, 10);
  EXPECT_EQ(of({.memory_peak = 100, .memory_cache = 90, .memory_sampled = 40}).memory, 40);
  EXPECT_EQ(of({.memory_peak = 10, .memory_cache = 90}).memory, 0);
}

TEST(Classify, StallThatTheBoxPaidForIsNotStarvation) {
  EXPECT_EQ(starved_time(5s, 1s, {}), 4s);
  EXPECT_EQ(starved_time(1s, 5s, {}), 0s);
  EXPECT_EQ(starved_time(9s, 1s, {.millicpus = 100}), 0s);
}

TEST(Classify, NothingThatAProgramControlsBlamesTheHost) {
  EXPECT_TRUE(rc::check([](uint8_t code, bool signaled, uint32_t milliseconds, std::array<bool, 5> hit) {
    const auto own = [](bool reached) { return reached ? Shortage::box : Shortage::none; };
    Evidence evidence{.cpu_time = milliseconds * 1ms,
                      .memory = own(hit[0]),
                      .processes = own(hit[1]),
                      .disk = own(hit[2]),
                      .output_cut = hit[3],
                      .file_at_cap = hit[4]};
    (signaled ? evidence.signal : evidence.exit_code) = code;
    const Outcome outcome = of(evidence);
    return !outcome.error && outcome.blame() == (outcome.status == Status::ok ? Blame::none : Blame::program);
  }));
}

}  // namespace
}  // namespace stockade::test
