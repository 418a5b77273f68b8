// On a host that lacks something, nothing runs, and the message says what to do.
#include "support/json.h"

namespace stockade::test {
namespace {

constexpr std::string_view all_waivers = "--waive memory --waive processes --waive cpus --waive cpu-time";

class FailClosedAsRoot : public testing::Test {
 protected:
  void SetUp() override { NEEDS(is_root(), "root, to make a poorer host in namespaces of its own"); }

  // Runs `command` in a mount namespace of its own, after `damage`.
  Printed on_host(std::string_view damage, std::string_view command) const {
    folder_.write("script", str("set -e\n{}\nexec {}", damage, command));
    return folder_.sh("exec unshare --mount bash script");
  }

  Printed without_cgroups(std::string_view command) const {
    return on_host("umount -Rl /sys/fs/cgroup", command);
  }

  // A copy that an ordinary user can reach, and what runs it as one.
  static constexpr std::string_view bring_copy = "cp \"$(command -v stockade)\"{,-warden} .";
  static constexpr std::string_view as_nobody =
      "setpriv --reuid 65534 --regid 65534 --clear-groups ./stockade";

  Folder folder_;
};

auto is_refused(const char* kind, const char* cause, const char* remedy) {
  return AllOf(Fails(125, cause), Fails(125, remedy), testing::Field(&Printed::out, Not(HasSubstr("it ran"))),
               Reports("/blame", "infrastructure"), Reports("/retryable", "false"),
               Reports("/error/kind", kind));
}

TEST_F(FailClosedAsRoot, WithNoCgroups) {
  ASSERT_THAT(on_host("", "stockade run -- echo it ran"), Prints("it ran\n"));
  EXPECT_THAT(without_cgroups("stockade run --result - -- echo it ran"),
              is_refused("limit_unenforceable", "cannot limit memory", "--waive memory"));
  EXPECT_THAT(without_cgroups("stockade run --result - --waive memory -- echo it ran"),
              is_refused("limit_unenforceable", "cannot limit processes", "Mount one"));
  EXPECT_THAT(without_cgroups("stockade doctor --json"), AllOf(Fails(3, ""), Reports("/ok", "false")));
}

TEST_F(FailClosedAsRoot, WithReadOnlyCgroups) {
  EXPECT_THAT(on_host("findmnt -nlo TARGET -t cgroup,cgroup2 | xargs -n 1 mount -o remount,bind,ro; mount -t "
                      "tmpfs run /run",
                      "stockade run --result - -- echo it ran"),
              is_refused("limit_unenforceable", "read-only", "writable cgroup"));
}

TEST_F(FailClosedAsRoot, WithCgroupsThatAreNotDelegated) {
  EXPECT_THAT(on_host(bring_copy, str("{} run --result - -- echo it ran", as_nobody)),
              is_refused("limit_unenforceable", "is not delegated to you", "Run as root"));
}

TEST_F(FailClosedAsRoot, WithUserNamespacesDenied) {
  const std::string command = str("{} run --result - {} -- echo it ran", as_nobody, all_waivers);
  ASSERT_THAT(on_host(bring_copy, command), HasStatus("ok"));
  // The setting belongs to the user namespace that is made here.
  folder_.write("denying", R"(set -e; mkfifo made mapped
    unshare --user --keep-caps bash -c 'echo >made; read <mapped; echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"' - "$@" &
    read <made; echo 0 0 65536 | tee /proc/$!/gid_map >/proc/$!/uid_map; echo >mapped; wait $!)");
  EXPECT_THAT(folder_.sh("bash denying " + command),
              is_refused("isolation_unavailable", "user namespace", "user.max_user_namespaces"));
}

TEST_F(FailClosedAsRoot, WithProcMasked) {
  const std::string command = str("{} run --result - {} -- echo it ran", as_nobody, all_waivers);
  ASSERT_THAT(on_host(bring_copy, command), HasStatus("ok"));
  EXPECT_THAT(on_host("mount --bind /dev/null /proc/uptime", command),
              is_refused("isolation_unavailable", "/proc", "systempaths=unconfined"));
}

TEST_F(FailClosedAsRoot, WithNoWarden) {
  EXPECT_THAT(on_host("cp \"$(command -v stockade)\" .", "./stockade run --result - -- echo it ran"),
              is_refused("setup_failed", "stockade-warden", "same folder"));
}

TEST_F(FailClosedAsRoot, WaivedLimitsAreNamedAndStillKept) {
  const auto waived = [&](std::string_view arguments) {
    return without_cgroups(str("stockade run --result - {} {}", all_waivers, arguments));
  };
  EXPECT_THAT(waived("-- $PROBE exit 0"),
              AllOf(HasStatus("ok"), Reports("/waived", R"(["cpu_time","memory","processes","cpus"])")));
  EXPECT_THAT(waived("--memory 32M -- $PROBE touch 128M + sleep 15s"), HasStatus("memory_limit"));
  EXPECT_THAT(waived("--cpu-time 300ms --wall-time 60s -- $PROBE spin-children 2 10s"),
              HasStatus("cpu_time_limit"));
  EXPECT_THAT(waived("--cpu-time 500ms --wall-time 60s -- $PROBE spin-unseen 10 200ms"),
              HasStatus("cpu_time_limit"));
  EXPECT_THAT(waived("--processes 8 -- $PROBE fork 40"), Reports("/exit_code", "1"));
}

}  // namespace
}  // namespace stockade::test
