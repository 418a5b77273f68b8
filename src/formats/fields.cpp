#include "formats/fields.h"

#include <cmath>

#include "formats/document.h"
#include "formats/exact_json.h"

namespace stockade {

Result<void> check_spelling(const json::object& object, std::span<const std::string_view> known) {
  for (const auto& entry : object) {
    const std::string_view key = entry.key();
    const auto meant = closest(key, known);
    if (meant && !object.contains(*meant) && meant->size() <= key.size() + 1 &&
        key.size() <= meant->size() + 1)
      return unknown("key", key, known);
  }
  return {};
}

Result<Fields> Fields::of(const Json* object, std::span<const std::string_view> known) {
  if (object == nullptr || object->is_null()) return Fields();
  if (!object->is_object()) return invalid("expected an object with keys such as {}", known.front());
  for (const auto& entry : object->get_object()) {
    if (!contains(known, std::string_view(entry.key()))) return unknown("key", entry.key(), known);
  }
  return Fields(object->get_object());
}

const Json* Fields::operator[](std::string_view key) const {
  const Json* value = object_ != nullptr ? object_->if_contains(key) : nullptr;
  return value != nullptr && !value->is_null() ? value : nullptr;
}

Result<std::optional<std::string>> Fields::text(std::string_view key) const {
  const Json* value = (*this)[key];
  if (value == nullptr) return std::nullopt;
  if (!is_text(*value)) return invalid("{}: expected a string", key);
  return std::string(value->get_string());
}

Result<std::string> Fields::needed_text(std::string_view key) const {
  auto given = TRY(text(key));
  if (!given) return invalid("{}: it is missing", key);
  return std::move(*given);
}

Result<std::optional<Words>> Fields::list(std::string_view key) const {
  const Json* value = (*this)[key];
  if (value == nullptr) return std::nullopt;
  return TRY(with_context(key, texts_of(*value, true)));
}

Result<Words> Fields::words(std::string_view key) const { return TRY(list(key)).value_or(Words()); }

Result<void> Fields::each(std::string_view key, const std::function<Result<void>(const Json&)>& visit) const {
  const Json* value = (*this)[key];
  if (value == nullptr) return {};
  if (!value->is_array()) return invalid("{}: expected a list", key);
  for (size_t i = 0; i < value->get_array().size(); ++i)
    TRY(with_context(str("{}[{}]", key, i), visit(value->at(i))));
  return {};
}

Result<std::optional<uint64_t>> Fields::count(std::string_view key, uint64_t most) const {
  const auto given = TRY(number(key));
  if (!given) return std::nullopt;
  if (*given < 0 || *given > static_cast<double>(most) || *given != std::floor(*given))
    return invalid("{}: {} is not a whole number from 0 to {}", key, *given, most);
  return static_cast<uint64_t>(*given);
}

Result<std::optional<bool>> Fields::flag(std::string_view key) const {
  const Json* value = (*this)[key];
  if (value == nullptr) return std::nullopt;
  const auto truth = parse_switch(TRY(with_context(key, single_text(*value))));
  if (!truth) return invalid("{}: expected true or false", key);
  return *truth;
}

Result<std::optional<double>> Fields::number(std::string_view key) const {
  const Json* value = (*this)[key];
  if (value == nullptr) return std::nullopt;
  const auto number = is_text(*value) ? parse_decimal(value->get_string()) : real_of(*value);
  if (!number) return invalid("{}: expected a number", key);
  return number;
}

Result<std::optional<double>> Fields::amount(std::string_view key) const {
  const auto given = TRY(number(key));
  if (given && *given < 0) return invalid("{}: {} is negative", key, *given);
  return given;
}

}  // namespace stockade
