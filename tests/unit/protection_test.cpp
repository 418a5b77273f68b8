#include "jobs/trial/workspace/protection.h"

#include "support/checks.h"

namespace stockade::test {
namespace {

TEST(ProtectedPaths, PatternsMatchWholeNamesAndAllBeneath) {
  const trial::Protection protection(
      {"data", "src/**/*_test.go", "*.lock", "!data/mine", "!pkg/conftest.py"});
  for (const char* path : {"data", "data/a/b", "src/a_test.go", "src/x/y/a_test.go", "a.lock", ".lock",
                           "conftest.py", "a/b/conftest.py"})
    EXPECT_TRUE(protection.covers(path)) << path;
  for (const char* path : {"database", "a/data", "src", "src/a.go", "lib/a_test.go", "a/b.lock",
                           "data/mine/x", "pkg/conftest.py", "model.pth"})
    EXPECT_FALSE(protection.covers(path)) << path;
  EXPECT_TRUE(protection.lies_on_the_way("src"));
  EXPECT_FALSE(protection.lies_on_the_way("lib"));
}

}  // namespace
}  // namespace stockade::test
