#include <rapidcheck.h>

#include "formats/exact_json.h"
#include "formats/outcome_json.h"
#include "jobs/judge/case_data.h"
#include "jobs/judge/compare/comparison.h"
#include "support/host.h"

namespace stockade::test {
namespace {

// Gives a few bytes at a time, so that every token crosses a boundary.
class Trickle : public Source {
 public:
  explicit Trickle(std::string text) : whole_(text_source(std::move(text))) {}
  Result<Moved> read(std::span<char> into) override { return whole_->read(into.first(3)); }

 private:
  std::unique_ptr<Source> whole_;
};

std::string difference(const std::string& expected, const std::string& got,
                       const judge::Comparison& rules = {}) {
  using Opened = Result<std::unique_ptr<Source>>;
  return must(judge::compare_texts([&]() -> Opened { return text_source(expected); },
                                   [&]() -> Opened { return std::make_unique<Trickle>(got); }, rules))
      .value_or("");
}

TEST(CompareTexts, SaysWhereTheFirstDifferenceIs) {
  EXPECT_EQ(difference("1 2\n3 4\n", " 1\t2\r\n\n3  5"), "line 3, column 4: expected '4', got '5'");
  EXPECT_EQ(difference("1 2", "1\n"), "line 2, column 1: expected '2', got the end of the output");
  EXPECT_EQ(difference("1", "1 2"), "line 1, column 3: expected the end of the output, got '2'");
  EXPECT_EQ(difference("a\nb c\n", "a\nb  c\n", {.exact_spacing = true}),
            R"(line 2, column 3: expected 'c\n', got ' c\n')");
}

TEST(CompareTexts, AgreesWithSplitting) {
  const auto texts = rc::gen::container<std::string>(rc::gen::element('a', 'b', ' ', ' ', ' '));
  EXPECT_TRUE(rc::check([&] {
    const std::string expected = *rc::gen::scale(0.1, texts);
    const std::string got = *rc::gen::scale(0.1, texts);
    return difference(expected, got).empty() == (split(expected, ' ') == split(got, ' ')) &&
           difference(expected, got, {.exact_spacing = true, .case_sensitive = false}).empty() ==
               (expected == got);
  }));
}

TEST(CompareTexts, LongTokensAndLongBlanks) {
  for (const size_t size : {1023U, 1024U, 1025U, 5000U}) {
    const std::string token(size, '7');
    EXPECT_EQ(difference(token + " a", std::string(size, ' ') + token + "\na"), "");
    EXPECT_NE(difference(token + " a", token + "a"), "");
    EXPECT_NE(difference(token + "1", token + "2", {.relative_tolerance = 0.1}), "");
  }
}

TEST(CompareTexts, EitherToleranceIsEnoughAndOnlyForDecimals) {
  const judge::Comparison rules{.absolute_tolerance = 0.01, .relative_tolerance = 0.001};
  EXPECT_EQ(difference("0 1000 5 word", "-.009 1.0009E3 +5. word", rules), "");
  for (const char* got : {"16.02", "nan", "inf", "0x10", "16,0", "16e", "1e999"})
    EXPECT_NE(difference("16", got, rules), "") << got;
  EXPECT_NE(difference("1.0", "1"), "");
}

TEST(CompareValues, NumbersAreEqualByValueAndNothingElseIs) {
  const auto differ = [](const char* expected, const char* got, const judge::Comparison& rules = {}) {
    return judge::compare_values(must(parse_exact(expected)), must(parse_exact(got)), rules).value_or("");
  };
  EXPECT_EQ(differ("[2, 0.5]", "[2.0, 5e-1]"), "");
  EXPECT_EQ(differ(R"({"a": [1, 2]})", R"({"a": [1]})"), R"(at ["a"]: expected 2 items, got 1)");
  EXPECT_EQ(differ("0.3", "0.30000000000000004", {.absolute_tolerance = 1e-9}), "");
  EXPECT_NE(differ("1000000000", "1000000001", {.relative_tolerance = 1e-6}), "");
  for (const auto& [expected, got] : {std::pair("1", "true"),
                                      {"1", "\"1\""},
                                      {"null", "[]"},
                                      {"9007199254740993", "9007199254740992.0"},
                                      {"0.3", "0.30000000000000004"}})
    EXPECT_NE(differ(expected, got), "") << expected << got;
}

TEST(ExactJson, NumbersSurvive) {
  EXPECT_EQ(to_line(must(parse_exact("[-123456789012345678901234567890, 18446744073709551615]"))),
            "[-123456789012345678901234567890, 18446744073709551615]\n");
  EXPECT_TRUE(rc::check([](double real) { return real_of(must(parse_exact(to_line(real)))) == real; }));
  for (const std::string& text : {std::string("1 2"), std::string(""),
                                  std::string("\"\xff"
                                              "1\""),
                                  std::string(100'000, '[')})
    EXPECT_FALSE(parse_exact(text));
}

TEST(CaseData, LineEndsAreMendedAcrossReadsButBinaryIsNot) {
  const Folder folder;
  const auto read = [&](const std::string& saved) {
    std::string text;
    must(transfer(*must(judge::CaseData::of_file(folder.write("case", saved), saved.size()).open()),
                  *text_sink(text, 1_MiB)));
    return text;
  };
  for (size_t size = 64_KiB - 2; size <= 64_KiB; ++size) {
    const std::string line(size, 'x');
    EXPECT_TRUE(read(line + "\r\na\rb") == line + "\na\rb\n") << size;
  }
  EXPECT_EQ(read(""), "");
  EXPECT_EQ(read(std::string("\0\r\n\1", 4)), std::string("\0\r\n\1", 4));
}

}  // namespace
}  // namespace stockade::test
