// Reading the fields of an object, with errors that name them. A null field is an absent one.
#pragma once

#include <functional>

#include "base/result.h"
#include "formats/json.h"

namespace stockade {

// For an object that may have other keys too. Fails if one looks like a misspelling of an absent `known` key.
Result<void> check_spelling(const json::object& object, std::span<const std::string_view> known);

class Fields {
 public:
  Fields() = default;
  explicit Fields(const json::object& object) : object_(&object) {}  // which may have any keys

  // Any key that is not `known` is an error. `object` may be null, and must outlive the result.
  static Result<Fields> of(const Json* object, std::span<const std::string_view> known);

  const Json* operator[](std::string_view key) const;
  bool has(std::string_view key) const { return (*this)[key] != nullptr; }

  Result<std::optional<std::string>> text(std::string_view key) const;
  Result<std::string> needed_text(std::string_view key) const;

  // A single text stands for a list of one.
  Result<std::optional<Words>> list(std::string_view key) const;
  Result<Words> words(std::string_view key) const;  // none, if it is absent

  // Visits each item of a list. An error names the item.
  Result<void> each(std::string_view key, const std::function<Result<void>(const Json&)>& visit) const;

  // These may be written as text too, since in YAML everything is.
  Result<std::optional<bool>> flag(std::string_view key) const;
  Result<std::optional<double>> number(std::string_view key) const;
  Result<std::optional<double>> amount(std::string_view key) const;  // not negative
  Result<std::optional<uint64_t>> count(std::string_view key, uint64_t most = UINT32_MAX) const;

 private:
  const json::object* object_ = nullptr;
};

}  // namespace stockade
