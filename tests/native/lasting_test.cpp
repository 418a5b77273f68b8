// Boxes whose commands share them: what lasts, what overlaps, and what stays each command's own.
#include "support/boxes.h"

namespace stockade::test {
namespace {

BoxSpec shared() { return {.lifetime = lasting}; }

std::string marker(std::string_view name) { return str("{}-{}", name, getpid()); }

TEST(Lasting, FilesLastOnlyWhereTheLifetimeSaysSo) {
  for (const auto& [spec, listing] : {std::pair(BoxSpec(), ""), {shared(), "note\n"}}) {
    ProbeBox box(spec);
    ASSERT_THAT(box.run(shell("echo 1 >note"), unhurried()), Is(Status::ok));
    EXPECT_THAT(box.run(shell("ls"), unhurried()), Says(listing));
  }
}

TEST(Lasting, CommandsOverlap) {
  ProbeBox box(shared());
  ASSERT_THAT(box.run(shell("mkfifo pipe"), unhurried()), Is(Status::ok));
  auto reader = box.start(shell("cat pipe"), unhurried());
  auto writer = box.start(shell("echo across >pipe"), unhurried());
  while (!reader.finished() || !writer.finished()) Exec::await_any(std::array{&reader, &writer});
  EXPECT_THAT(reader.await(), Says("across\n"));
  EXPECT_THAT(writer.await(), Is(Status::ok));
}

TEST(Lasting, LimitEndsOnlyTheCommandThatMetIt) {
  ProbeBox box(shared());
  ASSERT_THAT(box.run(shell("mkfifo pipe"), unhurried()), Is(Status::ok));
  auto bystander = box.start(shell("cat pipe"), unhurried());
  EXPECT_THAT(box.run(probe("touch 128M"), unhurried({.memory = 32_MiB})), Is(Status::memory_limit));
  EXPECT_THAT(box.run(shell("sleep 60 & sleep 60"), {.wall_time = 200ms}), Is(Status::wall_time_limit));
  EXPECT_THAT(box.run(shell("while :; do :; done"), {.cpu_time = 100ms, .wall_time = 300s}),
              Is(Status::cpu_time_limit));
  EXPECT_THAT(box.run(shell("grep -l slee[p] /proc/[0-9]*/comm; echo alive >pipe"), unhurried()), Says(""));
  const Outcome outcome = bystander.await();
  EXPECT_THAT(outcome, Says("alive\n"));
  EXPECT_LT(outcome.memory, 16_MiB);
}

TEST(Lasting, BackgroundProcessLastsAsLongAsItsScope) {
  const std::string word = marker("background");
  const Command leaves_one = shell(str("sh -c 'sleep 60; :' {} >/dev/null 2>&1 &", word));
  ProbeBox tidy({.lifetime = {.namespaces = Scope::box}});
  ASSERT_THAT(tidy.run(leaves_one, unhurried()), Is(Status::ok));
  EXPECT_EQ(processes_with(word), 0);

  ProbeBox box(shared());
  ASSERT_THAT(box.run(leaves_one, unhurried()), Is(Status::ok));
  EXPECT_TRUE(eventually([&] { return processes_with(word) == 1; }));
  EXPECT_THAT(box.run(probe("say next"), unhurried()), Says("next\n"));
  EXPECT_EQ(processes_with(word), 1);
  EXPECT_TRUE(box.close());
  EXPECT_EQ(processes_with(word), 0);
}

TEST(Lasting, CancelledOrAbandonedCommandLeavesTheBoxUsable) {
  const std::string word = marker("abandoned");
  const Command sleeper{"/bin/sh", "-c", "sleep 60; :", word};
  ProbeBox box(shared());
  {
    const auto abandoned = box.start(sleeper, unhurried());
    ASSERT_TRUE(eventually([&] { return processes_with(word) == 1; }));
  }
  EXPECT_TRUE(eventually([&] { return processes_with(word) == 0; }));
  auto cancelled = box.start(sleeper, unhurried());
  cancelled.cancel();
  EXPECT_THAT(cancelled.await(), Is(Status::cancelled));
  EXPECT_THAT(box.run(probe("say usable"), unhurried()), Says("usable\n"));
}

TEST(Lasting, CommandsAreAsConfinedAsInAnyOtherBox) {
  const Command look =
      shell("grep -E '^(Cap|NoNewPrivs|Seccomp:)' /proc/self/status; ls /proc/self/fd /proc/1/fd");
  const Outcome usual = run(look, unhurried());
  ASSERT_THAT(usual.standard_output.value_or(""), HasSubstr("NoNewPrivs:\t1"));
  ProbeBox box(shared());
  const auto other = box.start(shell("sleep 60"), unhurried());
  const Outcome outcome = box.run(look, unhurried());
  EXPECT_EQ(outcome.standard_output, usual.standard_output);
  EXPECT_THAT(outcome.standard_error.value_or(""), HasSubstr("Permission denied"));
}

}  // namespace
}  // namespace stockade::test
