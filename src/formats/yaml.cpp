// YAML, as JSON in which every scalar is text.
#include "formats/document.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "formats/text_position.h"

namespace stockade {
namespace {

constexpr int deepest_yaml = 32;
constexpr size_t most_nodes = 100'000;
constexpr Bytes most_text = 16_MiB;

// What has been read so far. It is bounded, since aliases can make a small file endless.
struct Spent {
  size_t nodes = 0;
  Bytes text = 0;
};

Failure invalid_at(const YAML::Mark& mark, std::string_view why) {
  const TextPosition position{static_cast<size_t>(mark.line) + 1, static_cast<size_t>(mark.column) + 1};
  return invalid("{}: {}", position.describe(), why);
}

Failure yaml_too_deep(const YAML::Mark& mark) {
  return invalid_at(mark, str("maps and lists are nested more than {} deep", deepest_yaml));
}

Result<Json> from_yaml(const YAML::Node& node, int depth_left, RepeatedKeys repeated, Spent& spent) {
  if (depth_left == 0) return yaml_too_deep(node.Mark());
  spent.text += node.Scalar().size();
  if (++spent.nodes > most_nodes || spent.text > most_text)
    return invalid("with its aliases it has more than {} values or {} of text", most_nodes,
                   format_size(most_text));
  if (node.IsScalar()) return Json(json::string(valid_utf8(node.Scalar())));
  if (node.IsSequence()) {
    json::array items;
    for (const YAML::Node& item : node)
      items.push_back(TRY(from_yaml(item, depth_left - 1, repeated, spent)));
    return Json(std::move(items));
  }
  if (!node.IsMap()) return Json();
  json::object fields;
  for (const auto& field : node) {
    spent.text += field.first.Scalar().size();
    if (repeated == RepeatedKeys::refuse && fields.contains(field.first.Scalar()))
      return invalid_at(field.first.Mark(), str("the key '{}' is there twice", field.first.Scalar()));
    fields[field.first.Scalar()] = TRY(from_yaml(field.second, depth_left - 1, repeated, spent));
  }
  return Json(std::move(fields));
}

}  // namespace

Result<Json> parse_yaml(const std::string& text, RepeatedKeys repeated) try {
  Spent spent;
  return from_yaml(YAML::Load(text), deepest_yaml, repeated, spent);
} catch (const YAML::DeepRecursion& error) {
  return yaml_too_deep(error.mark);
} catch (const YAML::Exception& error) {
  return invalid_at(error.mark, "it is not valid YAML: " + error.msg);
}

}  // namespace stockade
