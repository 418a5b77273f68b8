// Outcomes and errors as the public JSON of docs/outcome.md.
#pragma once

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "policy/outcome.h"

namespace stockade {

// Boost.JSON writes strings as they are, so all text that is not ours goes through here.
boost::json::value json_text(std::string_view bytes);
boost::json::value text_or_null(std::string_view bytes);  // null if it is empty
boost::json::array json_texts(const std::vector<std::string>& texts);

boost::json::value to_json(const std::optional<Error>& error);
boost::json::object to_json(const Outcome& outcome);

// In seconds and bytes, under the keys of a policy.
boost::json::object to_json(const Limits& limits);

template <class T>
boost::json::value json_or_null(const std::optional<T>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_arithmetic_v<T>) {
    return *value;
  } else {
    return to_json(*value);
  }
}

// One line, with its newline. Fractions are plain decimals.
std::string to_line(const boost::json::value& value);

}  // namespace stockade
