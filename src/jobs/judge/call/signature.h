// The function that a judge request calls, and the types of its values.
#pragma once

#include "base/result.h"
#include "formats/json.h"

namespace stockade::judge {

enum class Element : uint8_t { int32, int64, real, boolean, character, text, list_node, tree_node, nothing };
constexpr auto names_of(Element) {
  return names("int", "long", "double", "boolean", "char", "string", "ListNode", "TreeNode", "void");
}

struct ValueType {
  Element element = Element::int32;
  size_t depth = 0;  // of arrays around it

  static Result<ValueType> parse(std::string_view text);
  std::string text() const;

  // `value` in the one form that it has as this type. A node is an array, and a tree's has no trailing null.
  Json canonical(Json value) const;

  // For a value in that form.
  Result<void> check(const Json& value) const;
};

struct Signature {
  std::string name;
  std::optional<std::vector<ValueType>> params;
  std::optional<ValueType> returns;

  // A void function is judged by what it leaves in its first argument.
  bool works_in_place() const { return returns && returns->element == Element::nothing; }
  std::optional<ValueType> result_type() const;
};

}  // namespace stockade::judge
