// Channels have flow control, and never hold up a cancellation.
#include <cstring>
#include <future>

#include "support/boxes.h"

namespace stockade::test {
namespace {

class Zeros : public Source {
 public:
  explicit Zeros(Bytes size) : left_(size) {}
  Result<Moved> read(std::span<char> into) override {
    const size_t size = std::min<Bytes>(into.size(), left_);
    std::memset(into.data(), 0, size);
    left_ -= size;
    return Moved{.size = size, .closed = size == 0};
  }

 private:
  Bytes left_;
};

// Counts what passes through an end, and raises `event` once that is a megabyte.
struct Tally {
  Bytes total = 0;
  Fd event = must(make_event());

  Result<Moved> count(Result<Moved> moved) {
    if (moved) total += moved->size;
    if (total >= 1_MiB) signal_event(event.get());
    return moved;
  }
};

class TalliedSource : public Source {
 public:
  TalliedSource(std::unique_ptr<Source> inner, Tally& tally) : inner_(std::move(inner)), tally_(&tally) {}
  Result<Moved> read(std::span<char> into) override { return tally_->count(inner_->read(into)); }

 private:
  std::unique_ptr<Source> inner_;
  Tally* tally_;
};

class TalliedSink : public Sink {
 public:
  explicit TalliedSink(Tally& tally, std::unique_ptr<Sink> inner = nullptr)
      : inner_(std::move(inner)), tally_(&tally) {}
  Result<Moved> write(std::string_view bytes) override {
    return tally_->count(inner_ ? inner_->write(bytes) : Moved{.size = bytes.size()});
  }

 private:
  std::unique_ptr<Sink> inner_;
  Tally* tally_;
};

// How far this process's resident memory rose while `work` ran.
Bytes growth_during(const std::function<void()>& work) {
  const auto peak = [] {
    return keyed_number(read_setting("/proc/self/status"), "VmHWM").value_or(0) * 1_KiB;
  };
  must(write_setting("/proc/self/clear_refs", "5"));
  const Bytes before = peak();
  work();
  return std::max(before, peak()) - before;
}

TEST(Flow, GigabyteStreamsThroughInFlatMemory) {
  ASSERT_THAT(growth_during([] { std::ignore = std::string(64_MiB, 'x'); }), Ge(60_MiB));
  Tally tally;
  const Bytes growth = growth_during([&] {
    Channels channels;
    channels.inputs[0] = std::make_unique<Zeros>(1_GiB);
    channels.outputs[1] = std::make_unique<TalliedSink>(tally);
    const Limits limits = unhurried({.memory = 16_MiB, .output = 2_GiB});
    const Outcome outcome =
        run(shell("$PROBE copy 0 1 && $PROBE show-status 1 VmHWM >&2"), limits, std::move(channels));
    EXPECT_THAT(outcome, Is(Status::ok));
    const auto wardens_peak = to_number(trim(outcome.standard_error.value_or("")));
    EXPECT_THAT(wardens_peak, testing::Optional(Le(8_MiB / 1_KiB)));
  });
  EXPECT_EQ(tally.total, 1_GiB);
  EXPECT_THAT(growth, Le(8_MiB));
}

TEST(Flow, EndlessOutputLeavesOurMemoryFlat) {
  const auto flood = [] {
    EXPECT_THAT(run(probe("flood 1 64G"), {.output = 1_MiB}), Is(Status::output_limit));
  };
  EXPECT_THAT(growth_during(flood), Le(8_MiB));
}

TEST(Flow, UnreadInputIsNotDrawnIn) {
  Tally tally;
  Channels channels;
  channels.inputs[0] = std::make_unique<TalliedSource>(std::make_unique<Zeros>(1_GiB), tally);
  EXPECT_THAT(run(probe("sleep 300ms"), {}, std::move(channels)), Is(Status::ok));
  EXPECT_THAT(tally.total, Le(4_MiB));
}

TEST(Flow, FailingSinkIsNotTheProgramsFault) {
  Channels channels;
  channels.outputs[1] = fd_sink(must(open_file("/dev/full", O_WRONLY)));
  const Outcome outcome = run(probe("flood 1 1M"), {}, std::move(channels));
  EXPECT_EQ(outcome.blame(), Blame::infrastructure) << testing::PrintToString(outcome);
}

TEST(Flow, ListenersJoinTheProgramToTheOwner) {
  for (const Address& address : {Address{.path = "/tmp/door"}, Address{.port = 8123}}) {
    std::string heard;
    const auto answer = [&]() -> Result<Duplex> {
      return Duplex{text_source("pong\n"), text_sink(heard, 1_KiB)};
    };
    const std::string place = address.path.empty() ? str("{}", address.port) : address.path;
    ProbeBox box({.network = {address.path.empty() ? NetworkMode::loopback : NetworkMode::none}});
    EXPECT_THAT(
        box.run(probe(str("ask {0} one + ask {0} two", place)), {}, {.listeners = {{address, answer}}}),
        Says("pong\npong\n"));
    EXPECT_EQ(heard, "onetwo");
  }
}

class Cancelling : public testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(box_.run(shell("ls -A; echo usable")), Says("usable\n")); }

  ProbeBox box_;
  Folder folder_;
  Tally tally_;
};

TEST_F(Cancelling, EndsTheProgram) {
  const std::string mark = random_name();
  auto running = box_.start(probe("sleep 290s + say " + mark), unhurried());
  auto canceller = std::async([&] {
    const bool seen = eventually([&] { return processes_with(mark) == 1; });
    signal_event(tally_.event.get());
    return seen;
  });
  EXPECT_THAT(running.await(tally_.event.get()), Is(Status::cancelled));
  EXPECT_TRUE(canceller.get());
  EXPECT_EQ(processes_with(mark), 0);
}

TEST_F(Cancelling, ByDroppingTheRun) { std::ignore = box_.start(probe("sleep 290s"), unhurried()); }

TEST_F(Cancelling, InTheMiddleOfACopyIn) {
  ASSERT_THAT(folder_.sh("truncate -s 64M big"), Prints(""));
  auto files = std::make_unique<Packer>();
  files->add_path("big", folder_ / "big");
  const Outcome outcome =
      box_.run(probe("say started"), {},
               {.files_in = std::make_unique<TalliedSource>(std::move(files), tally_)}, tally_.event.get());
  EXPECT_THAT(outcome, Is(Status::cancelled));
  EXPECT_EQ(outcome.standard_output.value_or(""), "");
  EXPECT_THAT(tally_.total, AllOf(Ge(1_MiB), Le(8_MiB)));
}

TEST_F(Cancelling, InTheMiddleOfACopyOutLeavesNoHalfFile) {
  folder_.write("big", "the old contents");
  Channels channels = copying_out(folder_, {"big"});
  channels.files_out = std::make_unique<TalliedSink>(tally_, std::move(channels.files_out));
  EXPECT_THAT(box_.run(probe("write big 64M"), unhurried(), std::move(channels), tally_.event.get()),
              Is(Status::cancelled));
  EXPECT_THAT(tally_.total, AllOf(Ge(1_MiB), Le(8_MiB)));
  EXPECT_THAT(folder_.sh("ls -A; cat big"), Prints("big\nthe old contents"));
}

TEST_F(Cancelling, WhileOutputIsBlocked) {
  Pipe unread = must(make_pipe());
  Channels channels;
  channels.outputs[1] = fd_sink(std::move(unread.write));
  EXPECT_THAT(box_.run(probe("flood 1 8M"), unhurried(), std::move(channels), unread.read.get()),
              Is(Status::cancelled));
}

}  // namespace
}  // namespace stockade::test
