#include "judge/package/yaml.h"

#include <yaml-cpp/yaml.h>

#include "base/file.h"
#include "config/document.h"

namespace stockade {
namespace {

namespace json = boost::json;

// An alias can make a small file endless.
Result<json::value> from_yaml(const YAML::Node& node, int depth_left, int& nodes_left) {
  if (depth_left == 0 || --nodes_left < 0) return invalid("it is too large or too deeply nested");
  if (node.IsScalar()) return json::value(json::string(valid_utf8(node.Scalar())));
  if (node.IsSequence()) {
    json::array items;
    for (const YAML::Node& item : node) items.push_back(TRY(from_yaml(item, depth_left - 1, nodes_left)));
    return json::value(std::move(items));
  }
  if (!node.IsMap()) return json::value();
  json::object fields;
  for (const auto& field : node) {
    if (!fields.emplace(field.first.Scalar(), TRY(from_yaml(field.second, depth_left - 1, nodes_left)))
             .second)
      return invalid("line {}: the key '{}' is there twice", field.first.Mark().line + 1,
                     field.first.Scalar());
  }
  return json::value(std::move(fields));
}

}  // namespace

std::string with_constants(std::string text, const Constants& constants) {
  for (const auto& [name, value] : constants) {
    const std::string blank = "{{" + name + "}}";
    for (size_t at = 0; (at = text.find(blank, at)) != std::string::npos; at += value.size())
      text.replace(at, blank.size(), value);
  }
  return text;
}

Result<json::value> load_yaml(const std::string& path, const Constants& constants) {
  if (!look_at(path)) return json::value();
  const std::string text = with_constants(TRY(load_text(path)), constants);
  try {
    int nodes_left = 100'000;
    return about(path, from_yaml(YAML::Load(text), 32, nodes_left));
  } catch (const YAML::Exception& error) {
    return invalid("{}: line {} is not valid YAML: {}", path, error.mark.line + 1, error.msg);
  }
}

}  // namespace stockade
