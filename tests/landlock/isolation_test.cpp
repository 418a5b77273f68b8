// What Landlock alone would leave open to a program that has the caller's user ID.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "backends/landlock/landlock.h"
#include "support/boxes.h"
#include "support/server.h"

namespace stockade::test {
namespace {

class Landlock : public testing::Test {
 protected:
  ProbeBox box(BoxSpec spec = {}) const { return ProbeBox(std::move(spec), *backend_); }
  ProbeBox box_that_sees(const std::string& path, bool writable = false) const {
    return box({.root = {.mounts = {{path, path, writable}}}});
  }

  std::unique_ptr<Backend> backend_ = backend_named("landlock");
  Folder folder_;
};

TEST_F(Landlock, OutsideFileCannotEvenBeLookedAt) {
  const std::string secret = folder_.write("secret", "the answer key");
  ProbeBox guarded = box();
  for (const std::string& call :
       {str("{} -100 {{}} zeros 0", SYS_newfstatat), str("{} -100 {{}} 0 4095 zeros", SYS_statx),
        str("{} -100 {{}} 0", SYS_faccessat), str("{} -100 {{}} {}", SYS_openat, O_PATH),
        str("{} {{}} zeros", SYS_statfs), str("{} -100 {{}} 384", SYS_fchmodat),
        str("{} -100 {{}} 0 0", SYS_utimensat), str("{} {{}} zeros 0", SYS_listxattr),
        str("{} {{}} 14", SYS_truncate)}) {
    const auto on = [&](const std::string& path) {
      return "syscall " + vstr(call, fmt::make_format_args(path));
    };
    ASSERT_THAT(unguarded(on(secret)), Prints("done\n")) << call;
    for (const std::string way :
         {"", "/proc/self/root", "/proc/self/cwd/../../../..", "/usr/bin/../..", "root"}) {
      EXPECT_THAT(guarded.run(shell(str("ln -s / root; $PROBE {}", on(way + secret)))),
                  Says(AnyOf("ENOENT\n", "EOPNOTSUPP\n")))
          << call << ' ' << way;
    }
  }
}

TEST_F(Landlock, CallersOwnFileStaysUnchangedWhereItIsOnlyReadable) {
  const std::string file = folder_.write("file", "as it was");
  const std::string attempts = str(R"(exec 3<{0} 2>/dev/null
    chmod 777 {0} && echo chmod;  touch -d @1 {0} && echo touch;  ln {0} link && echo ln
    [ $($PROBE syscall {1} 3 511) = done ] && echo fchmod;  [ $($PROBE syscall {2} 3 0 0 0) = done ] && echo futimens
    [ $($PROBE syscall {3} 3 1024 0 + syscall {3} 3 1024 2 | uniq) = done ] && echo lease
    (echo more >>/proc/self/fd/3) && echo reopen;  [ $($PROBE syscall {4} {0} 0) = done ] && echo truncate
    mv {0} {0}.moved && echo mv; true)",
                                   file, SYS_fchmod, SYS_utimensat, SYS_fcntl, SYS_truncate);
  const std::string look = str("stat -c '%a %Y %h' {0}; cat {0}", file);
  const Printed before = folder_.sh(look);
  EXPECT_THAT(box_that_sees(folder_.path()).run(shell(str("{}; cat {}", attempts, file)), unhurried()),
              Says("as it was"));
  EXPECT_THAT(folder_.sh(look), Prints(before.out));
  EXPECT_THAT(folder_.sh(attempts),
              Prints("chmod\ntouch\nln\nfchmod\nfutimens\nlease\nreopen\ntruncate\nmv\n"));
}

TEST_F(Landlock, SharedFolderIsWritableAndLeadsNowhereElse) {
  const Folder other;
  folder_.sh(str("ln -s {} door", other.write("secret", "the answer key")));
  const std::string script =
      str("cd {}; mkdir a; echo made >a/b; chmod 700 a/b; cat door || cat a/b", folder_.path());
  EXPECT_THAT(box_that_sees(folder_.path(), true).run(shell(script)), Says("made\n"));
  EXPECT_THAT(folder_.sh("stat -c %a a/b; cat door"), Prints("700\nthe answer key"));
}

TEST_F(Landlock, AnotherBoxsScratchIsOutOfReachThoughItsParentIsShared) {
  const auto sharing = must(landlock::make_backend(folder_.path()));
  ProbeBox neighbour({}, *sharing);
  auto running = neighbour.start(shell("echo mine >secret; exec $PROBE sleep 60s"), unhurried());
  const std::string look = str("cat {}/stockade-*/scratch/box/secret 2>/dev/null; true", folder_.path());
  ASSERT_TRUE(eventually([&] { return folder_.sh(look).out == "mine\n"; }));
  EXPECT_THAT(ProbeBox({}, *sharing).run(shell(look)), Says(""));
  EXPECT_THAT(box_that_sees(folder_.path(), true).run(shell(look)), Says(""));
}

TEST_F(Landlock, NoProcessOutsideCanBeDisturbed) {
  const Process peer = folder_.start("exec $PROBE sleep 60s");
  const std::string steps = str(
      "disturb {0} + kill {0} + kill -{0} + syscall {1} {0} 0 + syscall {2} {0} 0 + syscall {3} 0 {4} {0}",
      peer.pid(), SYS_tkill, SYS_pidfd_open, SYS_fcntl, F_SETOWN);
  ProbeBox guarded = box();
  EXPECT_THAT(guarded.run(probe(steps)), Says("ESRCH\nESRCH\nESRCH\nESRCH\nEPERM\n"));
  EXPECT_THAT(unguarded(steps),
              Prints("rlimit\nnice\nscheduler\naffinity\nioprio\nmemory\nenvironment\ndescriptors\noom\n"
                     "done\ndone\ndone\ndone\ndone\n"));
  // Signal 0 only asks whether there is anyone.
  EXPECT_THAT(guarded.run(probe("kill -1")), Says("ESRCH\n"));
  EXPECT_THAT(guarded.run(shell("sleep 9 & $PROBE kill -1 + kill $! + kill -$$")),
              Says("done\ndone\ndone\n"));
  EXPECT_THAT(guarded.run(shell("exec $PROBE disturb $PPID + send-every-signal $PPID + say tried")),
              Says("tried\n"));
  EXPECT_THAT(guarded.run(probe("say usable")), Says("usable\n"));
}

TEST_F(Landlock, HostsSocketsAndIpcObjectsAreOutOfReach) {
  const Server server = unix_server(folder_ / "socket");
  const std::string steps =
      str("ipc find 7002 + syscall {} {} {} 0 + syscall {} {} {} 0 zeros + connect {}", SYS_socket, AF_UNIX,
          int{SOCK_DGRAM}, SYS_socketpair, AF_UNIX, int{SOCK_DGRAM}, server.place);
  ASSERT_THAT(unguarded("ipc make 7002 + " + steps), Prints("4\n4\ndone\ndone\n"));
  const Outcome outcome = box_that_sees(folder_.path()).run(probe(steps));
  unguarded("ipc remove 7002");
  EXPECT_THAT(outcome, Is(Status::nonzero_exit));
  EXPECT_EQ(outcome.standard_output, "0\nEPERM\nEPERM\n");
}

TEST_F(Landlock, NothingOutlivesAKilledOwnerOrWarden) {
  folder_.write("config", str("state_folder = '{}'", folder_ / "state"));
  folder_.sh("mkdir state");
  for (const bool kills_warden : {false, true}) {
    const std::string mark = random_name();
    const Process owner =
        folder_.start(str(R"(exec stockade run --config config --backend landlock --copy-in $PROBE:probe \
      --env MARK={} -- sh -c '(setsid ./probe sleep 100s + say $MARK &); chmod 0 /tmp; sleep 100')",
                          mark));
    ASSERT_TRUE(eventually([&] { return processes_with(mark) == 1; }));
    const auto warden = to_number(trim(read_setting(str("/proc/{0}/task/{0}/children", owner.pid()))));
    kill(kills_warden ? static_cast<pid_t>(warden.value_or(INT_MAX)) : owner.pid(), SIGKILL);
    EXPECT_TRUE(eventually([&] { return processes_with(mark) == 0; }));
    const std::string sweep = kills_warden ? "stockade run --config config --backend landlock -- true; " : "";
    EXPECT_TRUE(eventually([&] { return folder_.sh(sweep + "ls state").out.empty(); }));
  }
}

TEST_F(Landlock, ProgramCannotLeaveItsTracer) {
  constexpr int untraced_child = 0x0080'0000 | SIGCHLD;
  EXPECT_THAT(unguarded(str("syscall {} {} 0", SYS_clone, untraced_child)), Prints(StartsWith("done\n")));
  EXPECT_THAT(box().run(probe(str("syscall {} {} 0", SYS_clone, untraced_child))), Says("EPERM\n"));
}

TEST_F(Landlock, ProgramHasNoCapabilityAndCanGainNone) {
  const Outcome outcome = box().run(shell("exec cat /proc/self/status"));
  for (const char* set : {"CapInh", "CapPrm", "CapEff", "CapAmb"})
    EXPECT_THAT(outcome, Says(HasSubstr(str("{}:\t0000000000000000\n", set))));
  EXPECT_THAT(outcome, Says(AllOf(HasSubstr("NoNewPrivs:\t1"), HasSubstr("Seccomp:\t2"))));
}

TEST_F(Landlock, RootsPrivateFilesInAPublicFolderStayPrivateAsRoot) {
  if (!is_root()) GTEST_SKIP() << "needs root";
  const std::string steps =
      str("open {} + open {}", folder_.write("public", ""), folder_.write("private", "", 0600));
  ASSERT_THAT(unguarded(steps), Prints("done\ndone\n"));
  EXPECT_THAT(box_that_sees(folder_.path()).run(probe(steps)), Says("done\nEACCES\n"));
}

}  // namespace
}  // namespace stockade::test
