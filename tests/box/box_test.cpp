// What a Box refuses, and what it gives back.
#include "support/boxes.h"

namespace stockade::test {
namespace {

size_t open_descriptors() { return must(list_folder(must(open_folder("/proc/self/fd")).get())).size(); }

TEST(Box, RefusesABadRequestAndGoesOn) {
  ProbeBox box;
  EXPECT_THAT(box.run({}), IsRefused(ErrorKind::invalid_request, "command"));
  EXPECT_THAT(box.run({"echo", std::string("a\0b", 3)}), IsRefused(ErrorKind::invalid_request, "NUL"));
  EXPECT_THAT(box.run(probe("exit 0"), {.processes = 0}), IsRefused(ErrorKind::invalid_request, "processes"));
  EXPECT_THAT(box.run(probe("exit 0"), {}, {.listeners = {{{.port = 8123}}}}),
              IsRefused(ErrorKind::invalid_request, "loopback"));
  EXPECT_THAT(box.run(probe("say usable")), Says("usable\n"));
}

TEST(Box, ServesOneRunAtATime) {
  ProbeBox box;
  auto first = box.start(probe("say first"), {});
  EXPECT_THAT(box.run(probe("say second")), Is(Status::rejected));
  EXPECT_THAT(first.await(), Says("first\n"));
}

TEST(Box, GettingReadyBindsTheNextRunToNothing) {
  ProbeBox box;
  const Limits small = unhurried({.memory = 16_MiB});
  box.get_ready(small);
  EXPECT_THAT(box.run(probe("touch 32M + sleep 10s"), small), Is(Status::memory_limit));
  box.get_ready(small);
  EXPECT_THAT(box.run(probe("touch 32M"), unhurried()), Is(Status::ok));
  box.get_ready(small);
  EXPECT_TRUE(box.close());
}

// The program's process may still be setting itself up.
TEST(Box, RunThatEndsBeforeItsStartNeverHangs) {
  for (int round = 0; round < 30; ++round) {
    auto files = std::make_unique<Packer>();
    files->add_text("big", std::string(8_KiB, 'x'));
    EXPECT_THAT(run(probe("exit 0"), {.disk = 4_KiB}, {.files_in = std::move(files)}),
                IsRefused(ErrorKind::invalid_request, "disk limit"));
  }
}

TEST(Box, BrokenProfileStopsEveryRun) {
  for (const char* profile : {"", "{}", "not json"}) {
    EXPECT_THAT(ProbeBox({.syscalls = {profile}}).run(probe("say ran")),
                IsRefused(ErrorKind::invalid_request, "seccomp"));
  }
}

TEST(Box, FoldersAreWhereThePolicyPutsThem) {
  ProbeBox box({.root = {.workspace = "/home/space", .other_scratch = {"/var/tmp"}, .inputs = "/data"},
                .environment = {.workdir = "/data"}});
  EXPECT_THAT(box.run(shell("pwd; ls probe; touch /home/space/a /var/tmp/b")), Says("/data\nprobe\n"));
}

TEST(Box, ArgumentsArriveUntouched) {
  EXPECT_THAT(run({"printf", "[%s]", "", "a b", "$HOME", "\xff\n"}), Says("[][a b][$HOME][\xff\n]"));
}

TEST(Box, ManyRunsLeakNoDescriptor) {
  ASSERT_THAT(run(probe("exit 0")), Is(Status::ok));
  const size_t before = open_descriptors();
  {
    ProbeBox box;
    for (int i = 0; i < 30; ++i) ASSERT_THAT(box.run(probe("copy 0 1"), {}, with_input("in")), Says("in"));
  }
  EXPECT_EQ(open_descriptors(), before);
}

}  // namespace
}  // namespace stockade::test
