// Two boxes that talk to each other, as a solution and an interactor do.
#include "support/boxes.h"

namespace stockade::test {
namespace {

struct Dialogue {
  Outcome left;
  Outcome right;
  bool left_ended_first = false;
};

class Connected : public testing::Test {
 protected:
  Dialogue converse(Command left_command, Command right_command, const Limits& limits = unhurried()) {
    Channels left_channels;
    Channels right_channels;
    must(connect(left_channels, 1, right_channels, 0));
    must(connect(right_channels, 1, left_channels, 0));
    auto left = left_box_.start(std::move(left_command), limits, std::move(left_channels));
    auto right = right_box_.start(std::move(right_command), limits, std::move(right_channels));
    while (!left.finished() || !right.finished()) stockade::Exec::await_any(std::array{&left, &right});
    return {left.await(), right.await(), left.hung_up_at() < right.hung_up_at()};
  }

 private:
  ProbeBox left_box_;
  ProbeBox right_box_;
};

TEST_F(Connected, BoxesTakeTurns) {
  const Dialogue dialogue =
      converse(shell("n=0; while [ $n -lt 200 ]; do echo $n; read n; done; echo $n >&2"),
               shell("while read n; do echo $((n + 1)); done"));
  EXPECT_THAT(dialogue.left, Is(Status::ok));
  EXPECT_THAT(dialogue.right, Is(Status::ok));
  EXPECT_EQ(dialogue.left.standard_error, "200\n");
  EXPECT_TRUE(dialogue.left_ended_first);
}

TEST_F(Connected, TheOneWhoseEndCausedTheOthersEndedFirst) {
  for (int round = 0; round < 10; ++round) {
    for (const char* follower : {"flood 1 64G", "copy 0"}) {
      const char* leader = follower == std::string_view("copy 0") ? "exit 3" : "take-byte + exit 3";
      EXPECT_TRUE(converse(probe(leader), probe(follower)).left_ended_first) << follower;
      EXPECT_FALSE(converse(probe(follower), probe(leader)).left_ended_first) << follower;
    }
  }
}

TEST_F(Connected, ClosingAStreamIsSeenBeforeTheEnd) {
  const Dialogue dialogue = converse(probe("say last + close 1 + copy 0 2"), probe("copy 0 + say seen"));
  EXPECT_EQ(dialogue.left.standard_error, "seen\n");
}

TEST_F(Connected, DeadlockEndsAtTheWallLimit) {
  const Dialogue dialogue = converse(probe("take-byte"), probe("take-byte"), {.wall_time = 1s});
  EXPECT_THAT(dialogue.left_ended_first ? dialogue.left : dialogue.right, Is(Status::wall_time_limit));
}

}  // namespace
}  // namespace stockade::test
