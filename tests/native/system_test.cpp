// What a native box shows of the host's system: enough for programs that work outside, and nothing private.
#include "support/boxes.h"

namespace stockade::test {
namespace {

struct Program {
  const char* name;
  const char* command;  // which the host must have
  const char* script;
};

class HostProgram : public testing::TestWithParam<Program> {};

// The script must do in a box just what it does outside.
TEST_P(HostProgram, WorksAsOutside) {
  const Folder folder;
  folder.write("script.sh", GetParam().script);
  const std::string outside = "env -i PATH=/usr/local/bin:/usr/bin:/bin HOME=$PWD LANG=C.UTF-8 sh -e";
  NEEDS(folder.sh(str("{} -c '{}'", outside, GetParam().command)).code == 0, GetParam().command);
  const Printed expected = folder.sh(outside + " script.sh");
  ASSERT_THAT(expected, Prints(Not(IsEmpty())));
  EXPECT_THAT(folder.sh("stockade run --cpu-time 100s --copy-in script.sh -- sh -e script.sh"),
              Prints(expected.out));
}

INSTANTIATE_TEST_SUITE_P(
    In, HostProgram,
    testing::Values(
        Program{
            "netbase", "test -e /etc/protocols",
            R"(python3 -c 'import socket as s; print(s.getprotobyname("udp"), s.getservbyname("http"))')"},
        Program{"os_release", "test -e /etc/os-release", "cat /etc/os-release"},
        Program{"sanitizer", "command -v gcc",
                "echo 'int main(void) {}' | gcc -xc -fsanitize=address -; ./a.out; echo clean"},
        Program{"tmux", "command -v tmux",
                "SHELL=/bin/sh tmux -S socket new -d 'echo inside >said; tmux -S socket wait -S end; sleep "
                "1' \\; wait "
                "end; cat said"},
        Program{"fontconfig", "command -v fc-match", "fc-match sans 2>&1"},
        Program{
            "matplotlib", "test -d /usr/lib/python3/dist-packages/matplotlib",
            R"(python3 -c 'import matplotlib.pyplot as p; p.plot([1]); p.savefig("a.png")'; wc -c <a.png)"},
        Program{"php", "command -v php", R"(php -r 'print_r(get_loaded_extensions());')"},
        Program{"r", "command -v Rscript", "Rscript -e 'cat(sum(1:6))'"},
        Program{
            "mono", "command -v mcs",
            R"(echo 'class A { static void Main() { System.Console.Write(System.IO.File.Exists("A.cs")); } }' >A.cs
                   mcs A.cs; mono A.exe)"},
        Program{"pascal", "command -v fpc",
                "echo 'uses sysutils; begin write(inttostr(42)) end.' >a.pas; fpc a.pas >log; ./a"}),
    [](const auto& test) { return test.param.name; });

// In a mount namespace of its own, the test puts files of its choosing where a listed folder is.
TEST(System, FileThatOthersCannotReadIsNeverShown) {
  const Folder folder;
  folder.write("certs/public", "public\n");
  folder.write("certs/private", "secret\n", 0600);
  folder.write("certs/closed/inner", "secret\n");
  const std::string read = "cat /etc/ssl/certs/public /etc/ssl/certs/private /etc/ssl/certs/closed/inner";
  const auto on_host = [&](const std::string& command) {
    return folder.sh(
        str("chmod 700 certs/closed; unshare --mount {} sh -c 'mount --bind certs /etc/ssl/certs; {}'",
            is_root() ? "" : "--map-user=1000 --map-group=1000 --keep-caps", command));
  };
  ASSERT_THAT(on_host(read), Prints("public\nsecret\nsecret\n"));
  EXPECT_EQ(on_host("stockade run -- " + read).out, "public\n");
}

TEST(System, TerminalsAreTheBoxsOwnAndCapped) {
  ASSERT_THAT(unguarded("count-terminals 40"), Prints("40\n"));
  const Fd hosts(posix_openpt(O_RDWR | O_NOCTTY));
  ProbeBox box;
  EXPECT_THAT(box.run(probe("count-terminals 40")), Says("32\n"));
  EXPECT_THAT(box.run({"ls", "/dev/pts"}), Says("ptmx\n"));
}

TEST(System, MemoryThatAProgramFindsIsItsLimit) {
  ProbeBox box;
  for (const Bytes limit : {64_MiB, 256_MiB}) {
    EXPECT_THAT(box.run(shell("set -- $(grep MemTotal /proc/meminfo); echo $2 $(($(getconf _PHYS_PAGES) * "
                              "$(getconf PAGESIZE) / 1024))"),
                        {.memory = limit}),
                Says(str("{0} {0}\n", limit / 1_KiB)));
  }
}

TEST(System, LoopbackThatWasUsedIsNotTheNextRuns) {
  const char* program = R"(import socket
print(len(open('/proc/net/tcp').readlines()) - 1)
server = socket.create_server(('127.0.0.1', 8000))
client = socket.create_connection(('127.0.0.1', 8000))
server.accept()[0].close()
client.close()
print(len(open('/proc/net/tcp').readlines()) - 1))";
  ProbeBox box({.network = {NetworkMode::loopback}});
  ASSERT_THAT(box.run({"true"}), Is(Status::ok));
  for (int round = 0; round < 3; ++round)
    EXPECT_THAT(box.run({"python3", "-c", program}, unhurried()), Says("0\n2\n"));
}

// Quadratic work would take several times the CPU time that this allows.
TEST(System, ManyVariablesAreNoBurden) {
  const Folder folder;
  std::string spec = "[env]\n";
  for (int i = 0; i < 80'000; ++i) spec += str("V{}=1\n", i);
  folder.write("policy.toml", spec);
  EXPECT_THAT(folder.sh("ulimit -St 5; stockade run --policy policy.toml -- printenv V79999"), Prints("1\n"));
}

}  // namespace
}  // namespace stockade::test
