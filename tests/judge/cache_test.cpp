// What one command leaves in the cache for the next. --verbose shows the steps that were not spared.
#include "judge/judging.h"

namespace stockade::test {
namespace {

class Cache : public Judging {
 protected:
  Cache() { write("config.toml", str("cache_folder = '{}'", *this / "cache")); }

  Printed with_checker(int code, std::string_view source = "echo", std::string_view flags = "") const {
    return request("bash", source, "", helper("checker", str("int main() {{ return {}; }}", code), "c"),
                   str("--verbose {}", flags));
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

TEST_F(Cache, SubmissionCannotSeeACompiledChecker) {
  ASSERT_THAT(with_checker(42), HasVerdict("accepted"));
  ASSERT_THAT(sh("stockade run --ro cache:/cache -- ls /cache"), Prints("checkers\ntoolchains\n"));
  EXPECT_THAT(with_checker(42, "ls /cache", "--ro cache:/cache"),
              Reports("/cases/0/outcome/stdout", "toolchains\n"));
}

TEST_F(Cache, OnlyTheFirstCompileErrorTestsTheToolchain) {
  EXPECT_THAT(request("c", "not C", "", {}, "--verbose").err, HasSubstr("the language's sample"));
  const Printed second = request("c", "nor this", "", {}, "--verbose");
  EXPECT_THAT(second, HasVerdict("compile_error"));
  EXPECT_THAT(second.err, Not(HasSubstr("the language's sample")));
}

}  // namespace
}  // namespace stockade::test
