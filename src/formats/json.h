// Boost.JSON, and reading an answer in it. A field that is absent or of another type reads as empty.
#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <span>

namespace stockade {

namespace json = boost::json;
using Json = json::value;

// Null if it is not JSON.
Json json_in(std::string_view text);

// `pointer` is a JSON pointer, such as "/State/Status".
const Json& part_of(const Json& document, std::string_view pointer);
std::string text_of(const Json& document, std::string_view pointer);
std::span<const Json> items_of(const Json& document, std::string_view pointer);

}  // namespace stockade
