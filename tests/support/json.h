// Matchers for the JSON that Stockade writes.
#pragma once

#include <boost/json/serialize.hpp>

#include "formats/outcome_json.h"
#include "support/host.h"

namespace stockade::test {

inline std::string compact(const boost::json::value& value) {
  std::string text(trim(to_line(value)));
  std::erase(text, ' ');
  return text;
}

// What is at a JSON pointer such as "/error/kind": a string as it is, anything else as JSON.
inline std::string text_at(const boost::json::value& document, std::string_view pointer) {
  boost::system::error_code missing;
  const boost::json::value* found = document.find_pointer(pointer, missing);
  if (found == nullptr) return "(missing)";
  return found->is_string() ? std::string(found->get_string()) : compact(*found);
}

// For a script whose last line of output is JSON.
MATCHER_P2(Reports, pointer, expected, "") { return testing::Value(text_at(arg.json(), pointer), expected); }

inline auto HasStatus(const char* status) { return Reports("/status", status); }

}  // namespace stockade::test
