// The runner's parallel map and its disk cache.
#include <atomic>
#include <latch>

#include "runner/disk_cache.h"
#include "runner/parallel_map.h"
#include "support/host.h"

namespace stockade::test {
namespace {

using Numbers = ParallelMap<size_t>;

TEST(ParallelMap, GivesValuesInOrderWhicheverEndsFirst) {
  std::latch later_one_ran(1);
  const auto prepare = [&](size_t number) {
    return [&, number](size_t /*thread*/) {
      if (number == 0) later_one_ran.wait();
      if (number == 2) later_one_ran.count_down();
      return number * number;
    };
  };
  Numbers squares({100, prepare, 8}, 3);
  for (const size_t number : {0U, 1U, 2U, 50U, 99U}) EXPECT_EQ(squares.take(number), number * number);
}

TEST(ParallelMap, StopsWorkingAheadWhenNothingIsTaken) {
  std::atomic<size_t> started = 0;
  {
    const auto prepare = [&](size_t /*number*/) { return [&](size_t /*thread*/) { return ++started; }; };
    Numbers numbers({1000, prepare, 4}, 2);
    ASSERT_TRUE(eventually([&] { return numbers.waiting_to_be_taken() >= 4; }));
  }
  EXPECT_LE(started, 5);
}

TEST(DiskCache, KeepsNoMoreThanAKindsBound) {
  const Folder folder;
  const DiskCache cache(folder / "cache");
  constexpr CacheKind kind{"few", 3};
  for (int n = 0; n < 10; ++n) cache.write(kind, str("key {}", n), str("value {}", n));
  EXPECT_EQ(cache.read(kind, "key 9"), "value 9");
  EXPECT_THAT(folder.sh("ls cache/few | wc -l"), Prints("3\n"));
}

TEST(DiskCache, ForgetsWhatIsOldAndTrustsNoOpenFolder) {
  const Folder folder;
  const DiskCache cache(folder / "cache");
  cache.write(cached_toolchains, "key", "value");
  ASSERT_THAT(folder.sh("touch -d '2 hours ago' cache/*/*"), Prints(""));
  EXPECT_EQ(cache.read(cached_toolchains, "key", 3h), "value");
  EXPECT_EQ(cache.read(cached_toolchains, "key", 1h), std::nullopt);
  ASSERT_THAT(folder.sh("chmod 777 cache"), Prints(""));
  EXPECT_EQ(cache.read(cached_toolchains, "key"), std::nullopt);
}

}  // namespace
}  // namespace stockade::test
