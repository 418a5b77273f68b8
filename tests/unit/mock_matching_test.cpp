#include <rapidcheck/gtest.h>

#include <boost/json/parse.hpp>
#include <random>

#include "jobs/trial/mocks/fixture.h"
#include "support/checks.h"

namespace stockade::test {
namespace {

std::vector<std::string> argv_of(std::string_view line) {
  const auto words = split(line, ' ');
  return {words.begin(), words.end()};
}

Result<trial::Fixture> fixture_of(std::initializer_list<std::string_view> lines,
                                  std::string_view mode = "normalized", boost::json::object more = {}) {
  boost::json::array& responses = more["responses"].emplace_array();
  for (const std::string_view line : lines) {
    const auto argv = argv_of(line);
    responses.push_back(
        boost::json::object{{"argv", boost::json::array(argv.begin(), argv.end())}, {"match_mode", mode}});
  }
  return trial::Fixture::read(more);
}

TEST(MockMatching, ExactTakesOnlyTheSameWords) {
  const trial::Fixture fixture = must(fixture_of({"deploy --env prod"}, "exact"));
  EXPECT_EQ(fixture.match(argv_of("deploy --env prod")), 0);
  for (const char* line : {"deploy --env=prod", "--env prod deploy", "deploy", "deploy --env prod --json"})
    EXPECT_EQ(fixture.match(argv_of(line)), std::nullopt) << line;
}

TEST(MockMatching, NormalizedForgivesSpellingAndNothingElse) {
  const trial::Fixture fixture = must(fixture_of({"copy a b --from dev --to prod --force --offset -5"}));
  for (const char* line : {"--force copy --to=prod a --from dev --offset=-5 b",
                           "--json copy a b --output table --from dev --to prod --offset -5 --force -o=yaml",
                           "--from dev --to prod --offset -5 --force -- copy a b"})
    EXPECT_EQ(fixture.match(argv_of(line)), 0) << line;
  for (const char* line :
       {"copy b a --from dev --to prod --force --offset -5",
        "copy a b --from prod --to dev --force --offset -5", "copy a b --from dev --to prod --offset -5",
        "copy a b --from dev --to production --force --offset -5",
        "copy a b c --from dev --to prod --force --offset -5",
        "copy a b --from dev --to prod --force --offset -5 --yes",
        "copy a b --from dev --to prod --force=no --offset -5",
        "copy a b --from dev --to prod --to prod --force --offset -5",
        "copy a b --from dev --to prod --force --offset -5 --output file.txt"})
    EXPECT_EQ(fixture.match(argv_of(line)), std::nullopt) << line;
}

TEST(MockMatching, FixtureCanNameSwitchesAndFlagsToIgnore) {
  const trial::Fixture fixture = must(fixture_of(
      {"rm --force web"}, "normalized",
      boost::json::parse(R"({"switches": ["--force"], "ignore_flags": ["--profile"]})").as_object()));
  EXPECT_EQ(fixture.match(argv_of("--profile me rm web --force")), 0);
}

TEST(MockMatching, EntriesThatOneCallWouldMatchAreRefused) {
  EXPECT_THAT(refusal(fixture_of({"a", "b --k v", "--k=v b --json"})),
              HasSubstr("responses[1] and responses[2] collide"));
  EXPECT_THAT(refusal(fixture_of({"a", "a"}, "exact")), HasSubstr("collide"));
  EXPECT_TRUE(fixture_of({"b --k v", "--k=v b"}, "exact"));
}

RC_GTEST_PROP(MockMatching, FlagsMayMoveButNoWordMayChange, (uint32_t seed)) {
  const auto words = rc::gen::container<std::vector<std::string>>(
      rc::gen::element<std::string>("a", "b", "ab", "", "a b", "7"));
  const std::vector<std::string> positionals = *words;
  const std::vector<std::string> values = *words;
  std::mt19937 random(seed);
  const auto spell = [&] {
    std::vector<std::vector<std::string>> groups;
    groups.reserve(positionals.size() + values.size());
    for (const std::string& word : positionals) groups.push_back({word});
    for (size_t i = 0; i < values.size(); ++i) {
      const std::string flag = str("--k{}", i);
      groups.insert(
          groups.begin() + static_cast<ptrdiff_t>(random() % (groups.size() + 1)),
          random() % 2 == 0 ? std::vector{flag, values[i]} : std::vector{str("{}={}", flag, values[i])});
    }
    std::vector<std::string> argv;
    for (const auto& group : groups) argv.insert(argv.end(), group.begin(), group.end());
    return argv;
  };
  const trial::NormalForm form = trial::normalize(spell(), {});
  std::vector<std::string> other = spell();
  RC_ASSERT(trial::normalize(other, {}) == form);
  RC_PRE(!other.empty());
  other.at(random() % other.size()) += 'x';
  RC_ASSERT(trial::normalize(other, {}) != form);
}

TEST(MockCalls, SurviveTheirEncodingAndRefuseWhatIsNotOne) {
  const std::vector<std::string> words{"cloud", "", "a b\n", "\xff"};
  EXPECT_EQ(must(decode_call(encode_call(words))), words);
  EXPECT_FALSE(decode_call(""));
  EXPECT_FALSE(decode_call("cloud"));
  EXPECT_THAT(refusal(decode_call(std::string(largest_call + 1, '\0'))), HasSubstr("64K"));
  const std::string reply = encode_reply({3, "out", "err"});
  EXPECT_EQ(must(decode_reply(reply)).error, "err");
  EXPECT_FALSE(decode_reply(reply.substr(0, 10)));
}

}  // namespace
}  // namespace stockade::test
