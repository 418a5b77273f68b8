#include "formats/document.h"

#include "formats/text_position.h"

#define TOML_HEADER_ONLY 1
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

namespace stockade {
namespace {

constexpr size_t deepest = 32;

TextPosition start_of(const toml::source_region& source) { return {source.begin.line, source.begin.column}; }

Failure too_deep(TextPosition position) {
  return invalid("{}: tables and lists are nested more than {} deep", position.describe(), deepest);
}

Result<Json> convert(const toml::node& node, size_t depth) {
  if (depth > deepest) return too_deep(start_of(node.source()));
  if (const auto* table = node.as_table()) {
    json::object object;
    for (const auto& [key, value] : *table) object[key.str()] = TRY(convert(value, depth + 1));
    return Json(std::move(object));
  }
  if (const auto* list = node.as_array()) {
    json::array array;
    for (const toml::node& item : *list) array.push_back(TRY(convert(item, depth + 1)));
    return Json(std::move(array));
  }
  if (const auto* text = node.as_string()) return Json(json::string(text->get()));
  if (const auto* whole = node.as_integer()) return Json(whole->get());
  if (const auto* real = node.as_floating_point()) return Json(real->get());
  if (const auto* truth = node.as_boolean()) return Json(truth->get());
  return invalid("{}: no setting takes a date or a time of day", start_of(node.source()).describe());
}

// The size of the string or comment that `text` starts with, or else 1.
size_t token_size(std::string_view text) {
  if (text.starts_with('#')) return std::min(text.find('\n'), text.size());
  if (!text.starts_with('"') && !text.starts_with('\'')) return 1;
  const std::string_view quote =
      text.substr(0, text.starts_with(R"(""")") || text.starts_with("'''") ? 3 : 1);
  size_t at = quote.size();
  while (at < text.size() && !text.substr(at).starts_with(quote))
    at += text[at] == '\\' && quote[0] == '"' ? 2U : 1U;
  // Up to two quotes before the closing three belong to the string.
  const size_t end = quote.size() == 3 ? text.find_first_not_of(quote[0], std::min(at, text.size())) : at + 1;
  return std::min(end, text.size());
}

// toml++ bounds the nesting of values but not of dotted keys, and follows both by recursion.
Result<void> check_keys(std::string_view text) {
  size_t dots = 0;
  for (size_t at = 0; at < text.size(); at += token_size(text.substr(at))) {
    if (mentions("=,\n", text[at])) dots = 0;
    if (text[at] == '.' && ++dots > deepest) return too_deep(TextPosition().after(text.substr(0, at)));
  }
  return {};
}

}  // namespace

Result<Document> parse_toml(std::string_view text, std::string_view free_table) {
  TRY(check_keys(text));
  toml::parse_result parsed = toml::parse(text);
  if (!parsed) {
    const TextPosition position = start_of(parsed.error().source());
    for (size_t skipped = 1; skipped < position.line; ++skipped) text.remove_prefix(text.find('\n') + 1);
    constexpr size_t longest_quote = 60;
    return invalid("{} ({}): it is not valid TOML: {}", position.describe(),
                   trim(text.substr(0, std::min(text.find('\n'), longest_quote))),
                   parsed.error().description());
  }
  if (!free_table.empty()) parsed.table().erase(free_table);
  return std::move(TRY(convert(parsed.table(), 0)).get_object());
}

}  // namespace stockade
