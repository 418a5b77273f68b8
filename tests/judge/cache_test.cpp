// What one command leaves in the cache for the next. --verbose shows the steps that were not spared.
#include "judge/judging.h"

namespace stockade::test {
namespace {

class Cache : public Judging {
 protected:
  Cache() { write("config.toml", str("cache_folder = '{}'", *this / "cache")); }

  Printed with_checker(int code) const {
    return request("bash", "echo", "", helper("checker", str("int main() {{ return {}; }}", code), "c"),
                   "--verbose");
  }
};

TEST_F(Cache, CheckerIsCompiledOnceAndAgainWhenItChanges) {
  const Printed first = with_checker(42);
  EXPECT_THAT(first, HasVerdict("accepted"));
  EXPECT_THAT(first.err, AllOf(HasSubstr("toolchain's version"), Not(HasSubstr("from the cache"))));
  const Printed second = with_checker(42);
  EXPECT_THAT(second, HasVerdict("accepted"));
  EXPECT_THAT(second.err, AllOf(HasSubstr("from the cache"), Not(HasSubstr("toolchain's version"))));
  EXPECT_THAT(with_checker(43), HasVerdict("wrong_answer"));
}

TEST_F(Cache, CompiledCheckerIsNotStoredInTheClear) {
  const auto checker = helper("checker", "char answer[] = \"SECRET\"; int main() { return 42; }", "c");
  ASSERT_THAT(request("bash", "echo", "", checker), HasVerdict("accepted"));
  write("cache/checkers/plain", "SECRET");
  EXPECT_THAT(sh("ls cache/checkers | wc -l; grep -rl SECRET cache"), Prints("2\ncache/checkers/plain\n"));
}

TEST_F(Cache, CheckerFollowsAMountedHeader) {
  const auto checker = helper("checker", "#include \"/inc/v.h\"\nint main() { return V; }", "c");
  for (const auto& [code, verdict] : {std::pair(42, "accepted"), {43, "wrong_answer"}}) {
    write("inc/v.h", str("#define V {}", code));
    EXPECT_THAT(request("bash", "echo", "", checker, "--ro inc:/inc"), HasVerdict(verdict));
  }
}

TEST_F(Cache, OnlyTheFirstCompileErrorTestsTheToolchain) {
  EXPECT_THAT(request("c", "not C", "", {}, "--verbose").err, HasSubstr("the language's sample"));
  const Printed second = request("c", "nor this", "", {}, "--verbose");
  EXPECT_THAT(second, HasVerdict("compile_error"));
  EXPECT_THAT(second.err, Not(HasSubstr("the language's sample")));
}

}  // namespace
}  // namespace stockade::test
