// What of the host a policy can bring into a native box, and whose the results are.
#include <unistd.h>

#include "support/boxes.h"
#include "support/server.h"

namespace stockade::test {
namespace {

class Mounts : public testing::Test {
 protected:
  Folder folder_;
};

TEST_F(Mounts, ReadOnlyStaysUnchanged) {
  folder_.write("data/file", "given\n");
  ASSERT_THAT(folder_.sh("chmod -R a+w data"), Prints(""));
  ProbeBox box({.root = {.mounts = {{folder_ / "data", "/data"}}}});
  EXPECT_THAT(
      box.run(shell("cat /data/file; $PROBE create /data/file + create /data/new + open /data/../file")),
      Says("given\nEROFS\nEROFS\nENOENT\n"));
}

TEST_F(Mounts, PrivateFolderIsReadableOrElseRefused) {
  folder_.write("data/file", "given\n", 0600);
  ASSERT_THAT(folder_.sh("chmod 700 data"), Prints(""));
  const bool may_not_map_owners = folder_.sh("stat -f -c %T .").out != "ext2/ext3\n";
  const Outcome outcome =
      ProbeBox({.root = {.mounts = {{folder_ / "data", "/data"}}}}).run({"cat", "/data/file"});
  if (may_not_map_owners && outcome.error) {
    EXPECT_THAT(outcome, IsRefused(ErrorKind::invalid_request, "chmod o+rX"));
  } else {
    EXPECT_THAT(outcome, Says("given\n"));
  }
}

TEST_F(Mounts, WhatIsWrittenEndsUpTheCallersOwn) {
  folder_.write("shared/old", "old\n");
  ProbeBox box({.root = {.mounts = {{folder_ / "shared", "/shared", true}}}});
  EXPECT_THAT(box.run(shell("cd /shared && echo more >>old && mkdir -m 700 sub && echo new >sub/file")),
              Says(""));
  must(box.close());
  EXPECT_THAT(folder_.sh("cat shared/old shared/sub/file; find shared ! -uid $(id -u) -o ! -gid $(id -g)"),
              Prints("old\nmore\nnew\n"));
}

TEST_F(Mounts, NoSetuidFileCanBeLeftOnTheHost) {
  ASSERT_THAT(folder_.sh("mkdir shared; touch control; chmod u+s control; find . -perm /6000"),
              Prints("./control\n"));
  ProbeBox box({.root = {.mounts = {{folder_ / "shared", "/shared", true}}}});
  EXPECT_THAT(box.run(shell("cd /shared; touch a b; chmod u+s a; chmod g+s b; chmod +x a")), Is(Status::ok));
  must(box.close());
  EXPECT_THAT(folder_.sh("ls shared; find shared -perm /6000"), Prints("a\nb\n"));
}

TEST_F(Mounts, SingleFilesAndPlacesInsideScratch) {
  const std::string given = folder_.write("given", "in\n");
  const std::string result = folder_.write("result", "");
  ProbeBox box({.root = {.mounts = {{given, "/box/deep/given"}, {result, "/tmp/result", true}}}});
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(box.run(shell("cat deep/given >>/tmp/result; touch deep/new")), Says(""));
  EXPECT_EQ(folder_.read("result"), "in\nin\n");
}

TEST_F(Mounts, HiddenPathIsLeftOutOfWhatHoldsIt) {
  folder_.write("data/problems/notes", "");
  const std::string key = folder_.write("data/problems/key", "");
  const Command look =
      probe("open /data/problems/notes + open /data/problems/key + open /usr/share + open /usr/bin/env");
  BoxSpec spec{.root = {.mounts = {{folder_ / "data", "/data"}}}};
  ASSERT_THAT(ProbeBox(spec).run(look), Says("done\ndone\ndone\ndone\n"));
  spec.root.hidden = {key, "/usr/share"};
  EXPECT_THAT(ProbeBox(spec).run(look), Says("done\nENOENT\nENOENT\ndone\n"));
  spec.root.mounts.push_back({key, "/key"});
  EXPECT_THAT(ProbeBox(spec).run(look), IsRefused(ErrorKind::invalid_request, key));
}

TEST_F(Mounts, RootFileSystemReplacesTheHosts) {
  folder_.write("root/etc/motd", "another system\n");
  ProbeBox box({.root = {RootFolder{folder_ / "root"}}});
  EXPECT_THAT(
      box.run(probe("read /etc/motd + open /usr/bin + create /etc/new + create /tmp/new + open /dev/null")),
      Says(testing::MatchesRegex("15\nENOENT\n(EROFS|EACCES)\ndone\ndone\n")));
  EXPECT_THAT(folder_.sh("find root"), Prints("root\nroot/etc\nroot/etc/motd\n"));
}

TEST(Identity, LiveBoxesHaveDifferentUsersAsRoot) {
  NEEDS(is_root(), "root");
  ProbeBox first;
  ProbeBox second;
  const Outcome one = first.run({"id", "-u"});
  EXPECT_THAT(one, Says(Not("0\n")));
  EXPECT_THAT(second.run({"id", "-u"}), Says(Not(one.standard_output.value_or(""))));
}

TEST(Identity, UserAndLocalhostHaveNames) {
  EXPECT_THAT(run(shell("id -un && id -gn && getent hosts localhost")), Says(HasSubstr("localhost")));
}

TEST(HostNetwork, ReachesTheHostsLoopback) {
  const Server server = loopback_server();
  EXPECT_THAT(ProbeBox({.network = {NetworkMode::host}}).run(probe("connect " + server.place)),
              Is(Status::ok));
}

TEST(Repeatability, PinnedProgramCannotLeaveItsProcessor) {
  const uint32_t last = own_processors().back();
  ASSERT_THAT(run(probe("widen-affinity")), Is(Status::ok));
  ProbeBox box({.confinement = {.pinned_cpus = {last}}});
  EXPECT_THAT(box.run(probe("show-processors")), Says(str("{}\n", last)));
  EXPECT_THAT(box.run(probe("widen-affinity")), Is(Status::nonzero_exit));
  EXPECT_THAT(ProbeBox({.confinement = {.pinned_cpus = {1000}}}).run(probe("exit 0")),
              IsRefused(ErrorKind::invalid_request, "pin"));
}

TEST(Repeatability, AddressesRepeatWithoutAslr) {
  const auto address = [](bool aslr) {
    return ProbeBox({.confinement = {.aslr = aslr}}).run(probe("show-address")).standard_output;
  };
  ASSERT_NE(address(true), address(true));
  EXPECT_EQ(address(false), address(false));
}

}  // namespace
}  // namespace stockade::test
