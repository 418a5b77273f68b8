#include <rapidcheck.h>

#include <boost/json/parse.hpp>

#include "base/path.h"
#include "formats/encoding.h"
#include "formats/outcome_json.h"
#include "support/json.h"

namespace stockade::test {
namespace {

TEST(Text, PrintableIsOneHarmlessLine) {
  EXPECT_EQ(printable("naïve 名"), "naïve 名");
  EXPECT_THAT(printable("\xc2\x9b"), Not(HasSubstr("\x9b")));
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const std::string shown = printable(bytes);
    return valid_utf8(shown) == shown && std::ranges::none_of(shown, [](uint8_t byte) { return byte < ' '; });
  }));
}

TEST(Text, FilesFromOtherSystemsAreDecoded) {
  EXPECT_EQ(decode_text("\xef\xbb\xbfz"), "z");
  EXPECT_EQ(decode_text(std::string_view("\xff\xfez\0\xe9\0", 6)), "zé");
}

TEST(Text, Base64HasItsPadding) {
  EXPECT_EQ(base64("f"), "Zg==");
  EXPECT_EQ(base64("fo"), "Zm8=");
  EXPECT_EQ(base64("foo\xff"), "Zm9v/w==");
}

TEST(Path, NormalForm) {
  EXPECT_EQ(normal_path("/a//b/./../c/"), "/a/c");
  EXPECT_EQ(normal_path("/../.."), "/");
  EXPECT_EQ(normal_path("a/../../b"), "../b");
  EXPECT_TRUE(is_within("/box/a", "/box"));
  EXPECT_FALSE(is_within("/boxer", "/box"));
  for (const char* path : {"", ".", "..", "../a", "/a", "a/../b", "a//b"})
    EXPECT_FALSE(is_plain_name(path)) << path;
}

TEST(OutcomeJson, EveryByteValueIsRecoverable) {
  std::string bytes;
  for (int value = 0; value < 256; ++value) bytes += static_cast<char>(value);
  const Folder folder;
  folder.write("outcome.json",
               to_line(to_json(Outcome{.standard_output = bytes, .standard_error = "plain"})));
  const auto parsed = boost::json::parse(folder.read("outcome.json"));
  EXPECT_EQ(text_at(parsed, "/stderr"), "plain");
  EXPECT_EQ(text_at(parsed, "/stderr_base64"), "(missing)");
  EXPECT_THAT(folder.sh(str("echo {} | base64 -d", text_at(parsed, "/stdout_base64"))), Prints(bytes));
}

TEST(OutcomeJson, FractionsArePlainDecimals) {
  EXPECT_EQ(to_line(boost::json::array{0.000026, 2.0, 1.5}), "[0.000026, 2.0, 1.5]\n");
}

TEST(OutcomeJson, IsValidWhateverItQuotes) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const Outcome outcome{
        .error = Error{.message = bytes, .remedy = bytes}, .standard_output = bytes, .not_copied = {bytes}};
    return boost::json::parse(to_line(to_json(outcome))).is_object();
  }));
}

}  // namespace
}  // namespace stockade::test
