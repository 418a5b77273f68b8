#include "formats/document.h"

#include "formats/exact_json.h"

namespace stockade {

Result<std::string> single_text(const Json& value) {
  if (const auto digits = big_integer(value)) return std::string(*digits);
  if (value.is_string()) {
    const std::string_view text = value.get_string();
    if (mentions(text, '\0')) return invalid("'{}' has a NUL byte", text);
    return std::string(text);
  }
  if (value.is_double()) {
    const std::string shortest = str("{}", value.get_double());
    return mentions(shortest, 'e') ? str("{:.9f}", value.get_double()) : shortest;
  }
  if (value.is_number() || value.is_bool()) return json::serialize(value);
  return invalid("expected a single value, not {}", value.is_null() ? "null" : "a list or a table");
}

Result<Document> parse_document(std::string_view text) {
  if (!trim(text).starts_with('{') && !trim(text).starts_with('/')) return parse_toml(text);
  return std::move(TRY(parse_exact(text)).get_object());
}

Result<Document> load_document(const std::string& path) {
  return with_context(path, parse_document(TRY(load_text(path))));
}

Result<Words> texts_of(const Json& value, bool several) {
  if (!several || !value.is_array()) return std::vector{TRY(single_text(value))};
  Words texts;
  for (const Json& item : value.get_array()) texts.push_back(TRY(single_text(item)));
  return texts;
}

Result<Words> variables_of(const Json& value) {
  if (!value.is_object()) return texts_of(value, true);
  Words variables;
  for (const auto& entry : value.get_object()) {
    const std::string_view name = entry.key();
    variables.push_back(str("{}={}", name, TRY(with_context(name, single_text(entry.value())))));
  }
  return variables;
}

Result<bool> parse_switch(std::string_view value) {
  const std::string word = lowercase(value);
  if (word == "on" || word == "true" || word == "yes") return true;
  if (word == "off" || word == "false" || word == "no") return false;
  return invalid("'{}' is neither on nor off", value);
}

Result<StatedLimits> read_limits(const Json& table) {
  if (!table.is_object()) return invalid("expected a table of limits");
  StatedLimits limits;
  for (const auto& entry : table.get_object()) {
    const auto limit = named<Limit>(entry.key());
    if (!limit) return unknown("key", entry.key(), names_of(Limit{}));
    const std::string text = TRY(with_context(name(*limit), single_text(entry.value())));
    TRY(with_context(name(*limit), limits.set(*limit, text)));
  }
  return limits;
}

Result<void> add_waiver(std::string_view word, std::vector<Limit>& limits, bool& network) {
  std::string key(word);
  std::ranges::replace(key, '-', '_');
  if (key == "network") {
    network = true;
  } else {
    limits.push_back(TRY(parse_name<Limit>("limit", key)));
  }
  return {};
}

}  // namespace stockade
