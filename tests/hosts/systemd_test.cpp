// For the guest of lab/cgroup2-vm.sh --systemd, where the tests start as root in a service with no
// delegation.
#include "support/json.h"

namespace stockade::test {
namespace {

class Systemd : public testing::Test, protected Folder {
 protected:
  void SetUp() override {
    ASSERT_EQ(read_setting("/proc/sys/kernel/hostname"), "cgroup2-vm") << "these tests change the machine";
    ASSERT_THAT(sh("cp $(command -v stockade){,-warden,-probe} .; id judge || useradd judge"),
                Prints(testing::_));
    write("runs", str(R"(cd {}
      ./stockade run --result - --memory 32M -- ./stockade-probe touch 64M | grep -o memory_limit
      ./stockade run --result - --processes 4 -- ./stockade-probe fork 8 | grep -o process_limit
      ./stockade doctor >/dev/null && echo healthy)",
                      path()));
  }

  void TearDown() override {
    EXPECT_TRUE(eventually([&] { return sh("find /sys/fs/cgroup -name 'stockade*'").out.empty(); }));
  }

  static auto works() { return Prints("memory_limit\nprocess_limit\nhealthy\n"); }
};

TEST_F(Systemd, RootGetsAScopeOfItsOwn) {
  const std::string controllers = "cat /sys/fs/cgroup/system.slice/cgroup2-vm.service/cgroup.subtree_control";
  EXPECT_THAT(sh("sh runs"), works());
  EXPECT_THAT(sh(controllers), Prints(""));
  EXPECT_THAT(
      sh("stockade run -- sh -c 'echo; exec yes' | { read; systemctl list-units --no-legend 'stockade-*'; }"),
      Prints(HasSubstr(".scope")));
}

TEST_F(Systemd, UserInALoginSessionGetsOneToo) {
  EXPECT_THAT(sh(str("systemd-run --quiet --pipe --wait --uid judge -p PAMName=login sh {}", *this / "runs")),
              works());
}

TEST_F(Systemd, DelegatedServiceNeedsNoSession) {
  EXPECT_THAT(sh(str("systemd-run --quiet --pipe --wait --uid nobody -p Delegate=yes -p OOMPolicy=continue "
                     "{} run --result - --memory 32M -- {} touch 64M",
                     *this / "stockade", *this / "stockade-probe")),
              HasStatus("memory_limit"));
}

TEST_F(Systemd, UserWithNeitherIsGivenTheRemedy) {
  EXPECT_THAT(sh("setpriv --reuid nobody --regid nogroup --clear-groups ./stockade run -- true"),
              Fails(125, "Delegate=yes"));
}

}  // namespace
}  // namespace stockade::test
