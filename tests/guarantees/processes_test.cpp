// A run is all of its processes: they are counted together and end together.
#include "support/boxes.h"

namespace stockade::test {
namespace {

TEST(Processes, FailingAtTheLimitNamesIt) {
  ProbeBox box;
  for (const char* steps : {"fork 40", "threads 40"}) {
    ASSERT_THAT(box.run(probe(steps)), Is(Status::ok));
    // Above the peak that a container runtime's own threads reach on a busy host.
    EXPECT_THAT(box.run(probe(steps), {.processes = 24}), Is(Status::process_limit)) << steps;
  }
}

TEST(Processes, LimitIsExactAndCountsTheProgramAlone) {
  ProbeBox box;
  EXPECT_THAT(box.run(probe("exit 0"), {.processes = 1}), Is(Status::ok));
  EXPECT_THAT(box.run(probe("fork 7"), {.processes = 8}), Is(Status::ok));
  EXPECT_THAT(box.run(probe("fork 8"), {.processes = 8}), Is(Status::process_limit));
}

TEST(Processes, CopingWithTheLimitIsSuccess) {
  const Outcome outcome = run(probe("try-fork 40"), {.processes = 8});
  EXPECT_THAT(outcome, Is(Status::ok));
  EXPECT_THAT(outcome.limits_hit, ElementsAre(Limit::processes));
}

TEST(Processes, OrphanHoldingStdoutDoesNotDelayTheResultOrSurvive) {
  const std::string mark = random_name();
  {
    const Folder folder;
    const Process seen = folder.start(str("exec $PROBE sleep 60s + say {}", mark));
    ASSERT_TRUE(eventually([&] { return processes_with(mark) == 1; }));
  }
  ProbeBox box;
  for (const char* detach : {"", "setsid"}) {
    const std::string script = str(R"({} $PROBE create started + sleep 290s + say {} >&2 &
      until [ -e started ]; do :; done; echo hi)",
                                   detach, mark);
    EXPECT_THAT(box.run(shell(script)), Says("hi\n"));
    EXPECT_EQ(processes_with(mark), 0);
  }
}

TEST(Processes, ResourceLimitsAreExactAndCannotBeRaised) {
  const Limits limits{.stack = 4_MiB, .file_size = 1_MiB, .open_files = 50, .core = 0};
  EXPECT_THAT(run(probe("show-rlimits"), limits), Says("4194304 4194304\n1048576 1048576\n50 50\n0 0\n"));
}

}  // namespace
}  // namespace stockade::test
