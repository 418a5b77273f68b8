#include "policy/limits.h"
#include "support/checks.h"

namespace stockade::test {
namespace {

TEST(Units, TimesAsPeopleWriteThem) {
  for (const auto& [text, time] : {std::pair<const char*, Duration>("500ms", 500ms),
                                   {"2s", 2s},
                                   {"1.5", 1500ms},
                                   {"10m", 10min},
                                   {"0.001", 1ms}})
    EXPECT_EQ(must(parse_time(text)), time) << text;
  for (const char* text : {"", "-1", "s", "1.2.3", "1e9", "nan", "2 weeks", "99999999999999999999h"})
    EXPECT_FALSE(parse_time(text)) << text;
}

TEST(Units, SizesAreAllBinary) {
  for (const auto& [text, size] : {std::pair<const char*, Bytes>("64K", 64_KiB),
                                   {"256mb", 256_MiB},
                                   {"1GiB", 1_GiB},
                                   {"1.5G", 1536_MiB},
                                   {"100", 100}})
    EXPECT_EQ(must(parse_size(text)), size) << text;
  for (const char* text : {"", "lots", "-1M", "1X", "0x10", "99999999999999G"})
    EXPECT_FALSE(parse_size(text)) << text;
}

TEST(Units, ProcessorLists) {
  EXPECT_THAT(must(parse_cpu_list("0,2-4")), ElementsAre(0, 2, 3, 4));
  for (const char* text : {"", "3-1", "a", "0-99999999999"}) EXPECT_FALSE(parse_cpu_list(text)) << text;
}

TEST(StatedLimits, TwoDefaultsFollowOtherLimits) {
  StatedLimits file;
  StatedLimits flags;
  must(file.set(Limit::cpu_time, "1s"));
  must(file.set(Limit::memory, "64M"));
  must(flags.set(Limit::cpu_time, "3s"));
  const Limits limits = flags.over(file).resolve();
  EXPECT_EQ(limits.wall_time, 7s);
  EXPECT_EQ(limits.stack, 64_MiB);
  EXPECT_THAT(refusal(flags.within(file)), HasSubstr("cpu_time"));
  EXPECT_TRUE(file.within(flags));
}

}  // namespace
}  // namespace stockade::test
