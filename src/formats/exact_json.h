// JSON with its numbers intact, for values that are given to programs or compared with theirs.
#pragma once

#include "base/result.h"
#include "formats/json.h"
#include "formats/text_position.h"

namespace stockade {

// Boost.JSON rounds fractions loosely, and makes a double of an integer beyond 64 bits. Here a fraction is
// the nearest double, and such an integer keeps its digits. `most_values` counts keys too, and bounds memory.
// An error gives its line and column, counted from `start`.
Result<Json> parse_exact(std::string_view text, size_t most_values = SIZE_MAX, TextPosition start = {});

// Fails if the text would parse to more values than that.
Result<void> check_value_count(std::string_view text, size_t most_values);

// The digits of an integer beyond 64 bits. It is held as a string that no valid text could be.
std::optional<std::string_view> big_integer(const Json& value);

inline bool is_text(const Json& value) { return value.is_string() && !big_integer(value); }
inline bool is_integer(const Json& value) {
  return value.is_int64() || value.is_uint64() || big_integer(value);
}

// Any kind of number, perhaps rounded.
std::optional<double> real_of(const Json& value);

// Python's json.dumps may write NaN, Infinity or half of a surrogate pair. The last becomes U+FFFD.
enum class NonNumbers : uint8_t { kept, null, huge_exponents, zero_of_same_length };
std::string fix_python_json(std::string_view text, NonNumbers non_numbers);

// Like `parse_exact`, for JSON that Python wrote and will read. By default, NaN and Infinity are held as
// big integers are.
Result<Json> parse_python_json(std::string_view text, NonNumbers non_numbers = NonNumbers::huge_exponents,
                               TextPosition start = {});

}  // namespace stockade
