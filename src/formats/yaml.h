// YAML, as JSON in which every scalar is text.
#pragma once

#include <boost/json/value.hpp>

#include "base/result.h"

namespace stockade {

// Null if it is empty.
enum class RepeatedKeys : uint8_t { refuse, keep_last };
Result<boost::json::value> parse_yaml(const std::string& text, RepeatedKeys repeated = RepeatedKeys::refuse);

}  // namespace stockade
