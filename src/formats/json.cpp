#include "formats/json.h"

namespace stockade {

Json json_in(std::string_view text) {
  boost::system::error_code error;
  json::parse_options options;
  options.max_depth = 300;  // a report around a value of the greatest depth that a program may return
  return json::parse(text, error, {}, options);
}

const Json& part_of(const Json& document, std::string_view pointer) {
  static const Json nothing;
  boost::system::error_code missing;
  const Json* found = document.find_pointer(pointer, missing);
  return found != nullptr ? *found : nothing;
}

std::string text_of(const Json& document, std::string_view pointer) {
  const auto* text = part_of(document, pointer).if_string();
  return text != nullptr ? std::string(*text) : "";
}

std::span<const Json> items_of(const Json& document, std::string_view pointer) {
  const auto* items = part_of(document, pointer).if_array();
  return items != nullptr ? std::span(*items) : std::span<const Json>();
}

}  // namespace stockade
