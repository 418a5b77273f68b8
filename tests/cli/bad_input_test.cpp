// Bad input gets one line that names the field, and nothing runs.
#include "support/json.h"

namespace stockade::test {
namespace {

class BadInput : public testing::Test, protected Folder {
 protected:
  void expect_refused(std::string_view flags, const char* named) const {
    const Printed printed = sh(str("stockade run --result - {} -- echo it ran", flags));
    EXPECT_THAT(printed, AllOf(Fails(125, named), HasStatus("rejected"), Reports("/blame", "request")))
        << flags;
    EXPECT_THAT(printed.out, Not(HasSubstr("it ran")));
    EXPECT_THAT(split(printed.err, '\n'), testing::SizeIs(1)) << flags;
  }
};

TEST_F(BadInput, InFlags) {
  expect_refused("--memory lots", "--memory");
  expect_refused("--memroy 64M", "--memory");
  expect_refused("--memory", "--memory needs a value");
  expect_refused("--cpu-time -1", "--cpu-time");
  expect_refused("--wall-time 0", "--wall-time");
  expect_refused("--processes 1.5", "--processes");
  expect_refused("--output 99999999999999999999G", "--output");
  expect_refused("--network wifi", "loopback");
  expect_refused("--waive everything", "--waive");
  expect_refused("--env =x", "--env");
  expect_refused("--copy-out ../escape", "--copy-out");
  expect_refused("--workdir /nowhere", "/nowhere");
}

TEST_F(BadInput, MissingFiles) {
  for (const char* flag : {"policy", "config", "seccomp", "ro", "rw", "copy-in", "rootfs"}) {
    expect_refused(str("--{} absent", flag), "absent");
    expect_refused(str("--{} absent", flag), flag);
  }
}

TEST_F(BadInput, ThatWouldLoseData) {
  write("a/file", "a");
  write("b/file", "b");
  expect_refused("--copy-in a/file --copy-in b/file", "both");
  expect_refused("--copy-out a/file --copy-out b/file", "both");
  EXPECT_THAT(sh("stockade run --result a/file --copy-in a/file -- true"), Fails(125, "input"));
  EXPECT_EQ(read("a/file"), "a");
}

TEST_F(BadInput, SharedFolderWithASetuidFile) {
  ASSERT_THAT(sh("mkdir -p shared/bin; touch shared/bin/tool; chmod u+s shared/bin/tool"), Prints(""));
  expect_refused("--rw shared", "shared/bin/tool");
}

TEST_F(BadInput, InFiles) {
  const auto spec = [&](std::string_view text) { return "--policy " + write("policy", text); };
  expect_refused(spec("netwrok = 'none'"), "network");
  expect_refused(spec("[limits]\nmemory = 'lots'"), "memory");
  expect_refused(spec("[limits]\ncpu_time = -2"), "cpu_time");
  expect_refused(spec("memory = '1G'"), "[limits]");
  expect_refused(spec("\n\n[limits"), "line 3");
  expect_refused("--config " + write("config", "first_id = 0"), "first_id");
  expect_refused("--seccomp " + write("empty", ""), "seccomp");
}

TEST_F(BadInput, TooDeepOrTooLarge) {
  std::string key = "a";
  while (key.size() < 3000) key += ".a";
  std::string nested = "a=";
  for (int level = 0; level < 100; ++level) nested += str("[\n{{{}=", key);
  write("keys.toml", nested + "1");
  write("lists.json", "{\"env\": " + std::string(100'000, '['));
  write("large.toml", std::string(2_MiB, '#'));
  write("twice.json", R"({"limits": {"memory": "64M"}, "limits": {}})");
  write("dots.toml", str("env = ['A={}']  # {}", key, key));
  EXPECT_THAT(sh("stockade run --policy keys.toml -- true"), Fails(125, "tables and lists are nested"));
  EXPECT_THAT(sh("stockade run --policy lists.json -- true"), Fails(125, "more than 256 deep"));
  EXPECT_THAT(sh("stockade run --policy large.toml -- true"), Fails(125, "1M"));
  EXPECT_THAT(sh("stockade run --policy twice.json -- true"), Fails(125, "'limits' is there twice"));
  EXPECT_THAT(sh("stockade run --policy dots.toml -- true"), Prints(""));
}

TEST_F(BadInput, CannotWriteOnTheTerminal) {
  const Printed printed = sh(R"(stockade run --memory $'\e[2J\nfake: line' -- true)");
  EXPECT_THAT(printed, Fails(125, "[2J"));
  EXPECT_THAT(printed.err, AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\nfake"))));
}

TEST_F(BadInput, UnwritableResultStopsTheRun) {
  const Printed printed = sh("stockade run --result no/such/folder -- echo it ran");
  EXPECT_THAT(printed, Fails(125, "--result"));
  EXPECT_EQ(printed.out, "");
}

TEST_F(BadInput, NoOrUnknownCommand) {
  EXPECT_THAT(sh("stockade run"), Fails(125, "no command"));
  EXPECT_THAT(sh("stockade rnu"), Fails(2, "run"));
  EXPECT_THAT(sh("stockade run --help"), Prints(HasSubstr("--cpu-time")));
}

}  // namespace
}  // namespace stockade::test
