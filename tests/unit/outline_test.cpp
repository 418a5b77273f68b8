#include "languages/outline.h"

#include <rapidcheck.h>

#include "support/checks.h"

namespace stockade::test {
namespace {

TEST(Outline, SeesPastCommentsAndLiteralsInJava) {
  const Outline outline = outline_of(R"(package a.b; import c.D;
    /* public class One { */ record Point(int x) { }
    public final class Outer<T extends Point> {
      String s = "class Two { \" }", t = """
        } void main( """;
      char brace = '}';
      Runnable r = new Runnable() { public void main() { Outer.class.getName(); } };
      static class Inner { public static void main(String... a) { main(a); } }
    })");
  EXPECT_EQ(outline.package, "a.b");
  EXPECT_THAT(outline.types, testing::SizeIs(3));
  EXPECT_TRUE(outline.types.at(1).is_public);
  EXPECT_THAT(outline.owners_of("main"), ElementsAre("Outer$Inner"));
}

TEST(Outline, TellsADefinitionFromAMentionInCpp) {
  const Outline outline = outline_of(R"x(// struct TreeNode { };
    const int big = 1'000; const char* raw = R"(struct TreeNode { " )";
    struct ListNode { int val; };
    template <class T> struct TreeNode* find(T value) { return nullptr; })x");
  EXPECT_TRUE(outline.defines("ListNode"));
  EXPECT_FALSE(outline.defines("TreeNode"));
  EXPECT_THAT(outline.owners_of("find"), ElementsAre(""));
}

TEST(Outline, StaysWithinAnyText) {
  const auto pieces = rc::gen::element<std::string>("class ", "import ", "a", "{", "}", "(", ";", "\"", "'",
                                                    "\\", "/*", "R\"", "\n");
  EXPECT_TRUE(rc::check([&] {
    const std::string source = join(*rc::gen::container<std::vector<std::string>>(pieces), "");
    return outline_of(source).imports_end <= source.size();
  }));
}

}  // namespace
}  // namespace stockade::test
