#include "languages/dockerfile.h"

#include "support/checks.h"

namespace stockade::test {
namespace {

using testing::ElementsAre;

TEST(Dockerfile, BasesHaveTheirVariablesExpanded) {
  const std::string text =
      "ARG SITE=example.test TAG=1 TAG_2=2 KIND\nARG BASE=${SITE}/a:$TAG\nFROM $BASE AS first\n"
      "FROM b:${UNSET:-${TAG_2}}${KIND:+-$KIND}\nCOPY --from=first / /\nCOPY --from=c:$TAGS / /\nFROM $BASE\n"
      "FROM d:${UNSET-3}$KIND\n";
  EXPECT_THAT(dockerfile_bases(text, {}), ElementsAre("example.test/a:1", "b:2", "c:$TAGS", "d:3"));
  EXPECT_THAT(dockerfile_bases(text, {"TAG=9", "UNSET=4", "KIND=slim"}),
              ElementsAre("example.test/a:9", "b:2-slim", "c:$TAGS", "d:3slim"));
}

TEST(Dockerfile, VariablesThatRepeatEachOtherStaySmall) {
  std::string text = "FROM a\nENV A=/x\n";
  for (int doubling = 0; doubling < 25; ++doubling) text += "ENV A=$A$A\n";
  EXPECT_LT(dockerfile_workdir(text + "WORKDIR $A\n").value_or("").size(), 2000);
  EXPECT_EQ(dockerfile_workdir("FROM a\nENV A=/x\nENV A=$A$A\nWORKDIR $A\n"), "/x/x");
}

}  // namespace
}  // namespace stockade::test
