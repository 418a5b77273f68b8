// Scratch, its limits, and the files that are copied in and out.
#include <csignal>

#include "support/boxes.h"

namespace stockade::test {
namespace {

class Files : public testing::TestWithParam<Scratch> {
 protected:
  ProbeBox box_{{.root = {.scratch = GetParam()}}};
  Folder folder_;
};
INSTANTIATE_TEST_SUITE_P(In, Files, testing::ValuesIn(every<Scratch>()),
                         [](const auto& test) { return std::string(name(test.param)); });

TEST_P(Files, FileOverTheCapNamesTheLimit) {
  const Limits limits{.file_size = 1_MiB};
  EXPECT_THAT(box_.run(probe("write big 1M"), limits), Is(Status::ok));
  EXPECT_THAT(box_.run(probe("write big 2M"), limits), Is(Status::file_size_limit));
  EXPECT_THAT(box_.run(probe(str("ignore {} + write /tmp/big 2M", SIGXFSZ)), limits),
              Is(Status::file_size_limit));
}

TEST_P(Files, FullScratchNamesTheLimit) {
  ASSERT_THAT(box_.run(probe("write-files 24 1M"), unhurried()), Is(Status::ok));
  const Limits limits = unhurried({.disk = 8_MiB});
  EXPECT_THAT(box_.run(probe("write-files 24 1M"), limits), Is(Status::disk_limit));
  EXPECT_THAT(box_.run(shell("exec 3>deleted; rm deleted; $PROBE flood 3 24M; sleep 1; exit 1"), limits),
              Is(Status::disk_limit));
}

TEST_P(Files, AreCopiedInAndOutWithTheirModes) {
  folder_.write("in/deep/data", "from the host\n");
  auto files = std::make_unique<Packer>();
  files->add_path("tree", folder_ / "in");
  files->add_text("script", "#!/bin/sh\nmkdir -p out/sub; cp tree/deep/data script out/sub; rm -r tree",
                  true);
  Channels channels = copying_out(folder_, {"out"});
  channels.files_in = std::move(files);

  EXPECT_THAT(box_.run({"./script"}, {}, std::move(channels)), Is(Status::ok));
  EXPECT_EQ(folder_.read("out/sub/data"), "from the host\n");
  EXPECT_THAT(folder_.sh("test -O out/sub/data -a -x out/sub/script -a ! -x out/sub/data"), Prints(""));
}

TEST_P(Files, AreCopiedOutAfterALimitToo) {
  const Outcome outcome = box_.run(probe("write log 1K + spin 20s"), {.cpu_time = 1s, .wall_time = 60s},
                                   copying_out(folder_, {"log", "absent"}));
  EXPECT_THAT(outcome, Is(Status::cpu_time_limit));
  EXPECT_EQ(folder_.read("log").size(), 1_KiB);
  EXPECT_THAT(outcome.not_copied, ElementsAre("absent"));
}

TEST_P(Files, TrapsAreNeitherFollowedNorLeft) {
  const std::string secret = folder_.write("secret", "the answer key");
  const std::string traps = str(R"(set -e; mkdir locked; touch locked/file; chmod 0 locked; $PROBE dig 3000
    mkfifo fifo; ln -s {} link; ln -s {} door; ln -s /etc/passwd inside; echo plain >plain)",
                                secret, folder_.path());
  const Folder out;
  const Outcome outcome = box_.run(shell(traps), unhurried(),
                                   copying_out(out, {"fifo", "link", "door/secret", "inside", "plain"}));
  EXPECT_THAT(outcome, Is(Status::ok));
  EXPECT_THAT(outcome.not_copied, UnorderedElementsAre("fifo", "link", "door/secret", "inside"));
  EXPECT_THAT(out.sh("find . ! -type d"), Prints("./plain\n"));

  const Folder whole;
  EXPECT_THAT(box_.run(shell(traps), unhurried(), copying_out(whole, {"."})), Is(Status::ok));
  EXPECT_THAT(whole.sh("find all -maxdepth 1 ! -type d"), Prints("all/plain\n"));

  EXPECT_THAT(box_.run(shell("ls -A")), Says(""));
  EXPECT_EQ(refusal(box_.close()), refusal(Result<void>()));
  EXPECT_EQ(folder_.read("secret"), "the answer key");
}

TEST_P(Files, SparseFileCannotFillTheHost) {
  const Outcome outcome = box_.run(shell("for n in 1 2 3 4 5 6; do truncate -s 3M sparse$n; done"),
                                   {.disk = 8_MiB}, copying_out(folder_, {"."}));
  EXPECT_THAT(outcome.not_copied, testing::SizeIs(4));
  EXPECT_THAT(folder_.sh("ls all | wc -l"), Prints("2\n"));
}

TEST(Disk, DeletedFilesThatAreStillHeldCount) {
  ProbeBox box({.root = {.scratch = Scratch::disk}});
  for (const char* how : {"map", "map-page", "send"}) {
    ASSERT_THAT(box.run(probe(str("hide-files {} 15 4M 0s", how)), unhurried()), Is(Status::ok)) << how;
    EXPECT_THAT(box.run(probe(str("hide-files {} 15 4M 20s", how)), unhurried({.disk = 16_MiB})),
                Is(Status::disk_limit))
        << how;
  }
}

TEST(Disk, LargeInputDoesNotCount) {
  Channels channels;
  give_file(channels, 0, text_source(std::string(8_MiB, 'x')), 8_MiB);
  ProbeBox box({.root = {.scratch = Scratch::disk}});
  EXPECT_THAT(box.run(probe("sleep 500ms"), unhurried({.disk = 1_MiB}), std::move(channels)), Is(Status::ok));
}

TEST(Disk, AllocatingIsStoppedNearTheLimit) {
  ProbeBox box({.root = {.scratch = Scratch::disk}});
  ASSERT_THAT(box.run(probe("allocate-files 2 99M"), unhurried()), Says("\n\n"));
  const Outcome outcome = box.run(probe("allocate-files 15 99M"), unhurried({.disk = 256_MiB}));
  EXPECT_THAT(outcome, Is(Status::disk_limit));
  EXPECT_THAT(outcome.standard_output.value_or("").size(), Le(8)) << "files were allocated";
}

TEST_P(Files, OnlyAMemfdMayBeLargerThanTheCap) {
  EXPECT_THAT(box_.run(probe("memfd 2048G")), Is(Status::ok));
  EXPECT_THAT(box_.run(shell("truncate -s 2048G huge; test -s huge")), Is(Status::nonzero_exit));
}

}  // namespace
}  // namespace stockade::test
