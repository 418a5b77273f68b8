// Outcomes and errors as the public JSON of docs/outcome.md.
#pragma once

#include "formats/json.h"
#include "policy/outcome.h"

namespace stockade {

// Boost.JSON writes strings as they are, so all text that is not ours goes through here.
Json json_text(std::string_view bytes);
Json text_or_null(std::string_view bytes);  // null if it is empty
json::array json_texts(const Words& texts);

Json to_json(const std::optional<Error>& error);
json::object to_json(const Outcome& outcome);

// In seconds and bytes, under the keys of a policy.
json::object to_json(const Limits& limits);

template <class T>
Json json_or_null(const std::optional<T>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_arithmetic_v<T>) {
    return *value;
  } else {
    return to_json(*value);
  }
}

// One line, with its newline. Fractions are plain decimals.
std::string to_line(const Json& value);

}  // namespace stockade
