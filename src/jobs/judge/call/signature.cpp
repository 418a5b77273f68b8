#include "jobs/judge/call/signature.h"

#include <cmath>

#include "formats/exact_json.h"
#include "jobs/judge/compare/comparison.h"

namespace stockade::judge {
namespace {

bool is_int32(const Json& value) { return value.is_int64() && std::in_range<int32_t>(value.get_int64()); }

// In level order, each value but the first needs a free place under an earlier one.
bool is_tree(const json::array& values) {
  size_t places = 1;
  for (const Json& value : values) {
    if (places == 0 || (!value.is_null() && !is_int32(value))) return false;
    places = places - 1 + (value.is_null() ? 0 : 2);
  }
  return true;
}

bool fits(Element element, const Json& value) {
  switch (element) {
    case Element::int32: return is_int32(value);
    case Element::int64: return value.is_int64();
    case Element::real: return real_of(value).has_value();
    case Element::boolean: return value.is_bool();
    case Element::character: return is_text(value) && value.get_string().size() == 1;
    case Element::text: return is_text(value);
    case Element::list_node: return value.is_array() && std::ranges::all_of(value.get_array(), is_int32);
    case Element::tree_node: return value.is_array() && is_tree(value.get_array());
    default: return false;
  }
}

}  // namespace

Result<ValueType> ValueType::parse(std::string_view text) {
  constexpr size_t deepest_array = 200;
  ValueType type;
  for (text = trim(text); text.ends_with("[]") && type.depth < deepest_array; text.remove_suffix(2))
    ++type.depth;
  for (const Element element : every<Element>()) {
    type.element = element;
    if (lowercase(name(element)) == lowercase(text) && (element != Element::nothing || type.depth == 0))
      return type;
  }
  return unknown("type", text, names_of(Element{}));
}

std::string ValueType::text() const {
  std::string text(name(element));
  for (size_t i = 0; i < depth; ++i) text += "[]";
  return text;
}

Json ValueType::canonical(Json value) const {
  json::array* items = value.if_array();
  if (depth > 0) {
    if (items == nullptr) return value;
    for (Json& item : *items) item = ValueType{element, depth - 1}.canonical(std::move(item));
    return value;
  }
  if (const auto real = real_of(value); real && element == Element::real) return *real;
  if (const double* real = value.if_double();
      real != nullptr && (element == Element::int32 || element == Element::int64)) {
    if (std::abs(*real) < 0x1p53 && *real == std::trunc(*real)) return static_cast<int64_t>(*real);
  }
  if (value.is_null() && (element == Element::list_node || element == Element::tree_node))
    return json::array();
  while (element == Element::tree_node && items != nullptr && !items->empty() && items->back().is_null())
    items->pop_back();
  return value;
}

Result<void> ValueType::check(const Json& value) const {
  if (depth == 0 ? !fits(element, value) : !value.is_array())
    return invalid("{} is not of type {}", brief_json(value), text());
  if (depth == 0) return {};
  for (const Json& item : value.get_array()) TRY(ValueType{element, depth - 1}.check(item));
  return {};
}

std::optional<ValueType> Signature::result_type() const {
  return works_in_place() && params && !params->empty() ? params->front() : returns;
}

}  // namespace stockade::judge
