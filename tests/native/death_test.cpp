// A box does not outlive its owner, and what a killed one leaves is swept by the next.
#include <sys/wait.h>

#include <csignal>

#include "support/json.h"
#include "support/test_cgroup.h"

namespace stockade::test {
namespace {

class Death : public testing::Test {
 protected:
  Death() { folder_.write("config.toml", str("state_folder = '{}'", state_.path())); }

  static std::string stockade(std::string_view steps) {
    return str(
        "exec stockade run --config config.toml --scratch disk --wall-time 200s --result result.json -- "
        "$PROBE {}",
        steps);
  }

  // Returns once the program runs. Its owner has the mark among its arguments too.
  Process start_owner(const std::string& mark) {
    Process owner = group_.start(folder_, stockade("write file 1K + sleep 100s + say " + mark));
    EXPECT_TRUE(eventually([&] { return processes_with(mark) == 2 && !group_.children().empty(); }));
    EXPECT_TRUE(eventually([&] { return !state_.sh("find . -name file").out.empty(); }));
    return owner;
  }

  bool nothing_is_left() const {
    return eventually([&] { return group_.children().empty() && state_.sh("ls -A").out.empty(); });
  }

  Folder folder_;
  Folder state_;
  TestCgroup group_;
  std::string mark_ = random_name();
};

TEST_F(Death, OrdinaryEndLeavesNothing) {
  const std::string mounts = read_setting("/proc/self/mountinfo");
  EXPECT_THAT(group_.sh(folder_, stockade("write file 1K")), Prints(""));
  EXPECT_TRUE(nothing_is_left());
  EXPECT_EQ(read_setting("/proc/self/mountinfo"), mounts);
}

TEST_F(Death, TerminatedOwnerReportsAndCleansUp) {
  Process owner = start_owner(mark_);
  owner.signal(SIGTERM);
  const int status = owner.wait();
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
  EXPECT_EQ(processes_with(mark_), 0);
  EXPECT_THAT(folder_.sh("cat result.json"), HasStatus("cancelled"));
  EXPECT_TRUE(nothing_is_left());
}

TEST_F(Death, KilledOwnerTakesItsBoxAlong) {
  const std::string mounts = read_setting("/proc/self/mountinfo");
  start_owner(mark_).signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return processes_with(mark_) == 0; }));
  EXPECT_TRUE(nothing_is_left());
  EXPECT_EQ(read_setting("/proc/self/mountinfo"), mounts);
}

TEST_F(Death, OwnerKilledAtRandomMomentsLeavesNothing) {
  const std::string mounts = read_setting("/proc/self/mountinfo");
  // The moments are spread over a little more than a whole run, however long that takes here.
  folder_.write("run", stockade("write file 1K + say " + mark_));
  folder_.write("count", setting("STOCKADE_TEST_ALL").empty() ? "400" : "1000");
  const Printed codes = group_.sh(folder_, R"(RANDOM=1 began=${EPOCHREALTIME/.}
    for _ in {1..20}; do sh run >/dev/null; done
    span=$(((${EPOCHREALTIME/.} - began) / 16))
    exec 3<> <(:)
    for _ in $(seq $(cat count)); do
      sh run >/dev/null &
      printf -v pause %07d $((RANDOM * span / 32768))
      read -rt "${pause::-6}.${pause: -6}" -u 3
      kill -KILL $!; wait $!; echo $?
    done 2>/dev/null | sort -u)");
  EXPECT_THAT(codes, Prints(testing::AnyOf("0\n137\n", "137\n")));
  EXPECT_TRUE(eventually([&] { return processes_with(mark_) == 0; }));
  EXPECT_TRUE(nothing_is_left());
  EXPECT_EQ(read_setting("/proc/self/mountinfo"), mounts);
}

TEST_F(Death, KilledLaunchersLeftoversAreSweptButNotALiveBox) {
  Process victim = start_owner(mark_);
  ASSERT_THAT(folder_.sh(str("kill -KILL $(pgrep --parent {})", victim.pid())), Prints(""));
  victim.wait();
  EXPECT_THAT(folder_.sh("cat result.json"),
              AllOf(HasStatus("sandbox_error"), Reports("/retryable", "true")));
  EXPECT_TRUE(eventually([&] { return processes_with(mark_) == 0; }));
  const std::vector<std::string> leftovers = group_.children();
  ASSERT_THAT(leftovers, Not(IsEmpty()));

  const std::string other_mark = random_name();
  Process survivor = start_owner(other_mark);
  for (int restart = 0; restart < 3; ++restart)
    EXPECT_THAT(group_.sh(folder_, stockade("say up")), Prints("up\n"));
  for (const std::string& group : leftovers)
    EXPECT_TRUE(eventually([&] { return !lstat_at(group); })) << group;
  EXPECT_EQ(processes_with(other_mark), 2);
  EXPECT_THAT(state_.sh("find . -name file | wc -l"), Prints("1\n"));

  survivor.signal(SIGTERM);
  survivor.wait();
  EXPECT_THAT(folder_.sh("cat result.json"), HasStatus("cancelled"));
  EXPECT_TRUE(nothing_is_left());
}

}  // namespace
}  // namespace stockade::test
