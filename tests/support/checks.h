// What every test uses: unwrapping results, waiting for a condition, and stating what it needs.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <stdexcept>

#include "base/result.h"
#include "base/units.h"

namespace stockade::test {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Le;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

// The value, or else the end of the test.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().describe());
  return unwrap(result);
}

// The message of a result that should have failed.
template <class T>
std::string refusal(const Result<T>& result) {
  return result ? "(it did not fail)" : result.error().describe();
}

// Whether the condition came to hold, within a time that only a fault would use up.
bool eventually(const std::function<bool()>& condition);

// The value of an environment variable, or "".
std::string setting(const char* name);

// Skips the test on a host that lacks something, except under `scripts/test --all`, where it fails.
#define NEEDS(condition, what)                                                                 \
  if (!(condition)) {                                                                          \
    if (!::stockade::test::setting("STOCKADE_TEST_ALL").empty()) FAIL() << "needs " << (what); \
    GTEST_SKIP() << "needs " << (what);                                                        \
  }                                                                                            \
  static_assert(true)

}  // namespace stockade::test
