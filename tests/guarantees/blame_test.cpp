// A program cannot choose how its run is named.
#include <csignal>

#include "support/boxes.h"

namespace stockade::test {
namespace {

TEST(Blame, SuccessBlamesNobody) {
  const Outcome outcome = run(probe("say hello"));
  EXPECT_THAT(outcome, Says("hello\n"));
  EXPECT_EQ(outcome.blame(), Blame::none);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.limits_hit, IsEmpty());
}

TEST(Blame, ExitCodesThatToolsReserveAreOnlyExitCodes) {
  ProbeBox box;
  for (const int code : {1, 124, 125, 126, 127, 137, 255}) {
    const Outcome outcome = box.run(probe(str("exit {}", code)));
    EXPECT_THAT(outcome, Is(Status::nonzero_exit));
    EXPECT_EQ(outcome.exit_code, code);
    EXPECT_EQ(outcome.signal, std::nullopt);
  }
}

TEST(Blame, SignalsThatLimitsSendAreOnlySignals) {
  ProbeBox box;
  for (const int signal : {SIGKILL, SIGXCPU, SIGXFSZ, SIGSYS, SIGSEGV, SIGTERM, SIGPIPE}) {
    const Outcome outcome = box.run(probe(str("raise {}", signal)));
    EXPECT_THAT(outcome, Is(Status::signaled));
    EXPECT_EQ(outcome.signal, signal);
    EXPECT_THAT(outcome.limits_hit, IsEmpty());
  }
}

TEST(Blame, ImitatingTheInfrastructureChangesNothing) {
  const Outcome outcome = run(shell("echo 'Cannot fork'; echo 'OCI runtime create failed' >&2; exit 125"));
  EXPECT_THAT(outcome, Is(Status::nonzero_exit));
  EXPECT_EQ(outcome.blame(), Blame::program);
  EXPECT_FALSE(outcome.retryable());
}

TEST(Blame, CommandThatCannotStartIsTheRequestsFault) {
  ProbeBox box;
  const Outcome missing = box.run({"no-such-command"});
  EXPECT_THAT(missing, IsRefused(ErrorKind::command_not_found, "no-such-command"));
  EXPECT_EQ(missing.blame(), Blame::request);
  EXPECT_THAT(box.run({"/proc/version"}), IsRefused(ErrorKind::command_not_executable, "/proc/version"));
  EXPECT_THAT(box.run(probe("say still-usable")), Says("still-usable\n"));
}

}  // namespace
}  // namespace stockade::test
