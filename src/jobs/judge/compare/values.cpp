#include "jobs/judge/compare/comparison.h"

#include <cmath>

#include "formats/exact_json.h"
#include "formats/outcome_json.h"

namespace stockade::judge {
namespace {

struct Mismatch {
  std::string path;
  std::string what;
};

bool same_scalar(const Json& expected, const Json& got, const Comparison& rules) {
  if (is_text(expected) && is_text(got)) return rules.same_text(expected.get_string(), got.get_string());
  const auto left = real_of(expected);
  const auto right = real_of(got);
  if (!left || !right || (is_integer(expected) && is_integer(got))) return expected == got;
  // Beyond this, different integers round to one double.
  constexpr double exact_range = 0x1p53;
  if (!rules.has_tolerance() && is_integer(expected) && std::abs(*left) >= exact_range)
    return str("{:.0f}\n", *right) == to_line(expected);
  return rules.same_number(*left, *right);
}

std::optional<Mismatch> first_mismatch(const Json& expected, const Json& got, const Comparison& rules);

std::optional<Mismatch> inside(std::string_view step, std::optional<Mismatch> mismatch) {
  if (mismatch) mismatch->path.insert(0, str("[{}]", step));
  return mismatch;
}

std::optional<Mismatch> in_arrays(const json::array& expected, const json::array& got,
                                  const Comparison& rules) {
  for (size_t i = 0; i < std::min(expected.size(), got.size()); ++i) {
    if (auto mismatch = first_mismatch(expected[i], got[i], rules))
      return inside(str("{}", i), std::move(mismatch));
  }
  if (expected.size() == got.size()) return std::nullopt;
  return Mismatch{"", str("expected {} items, got {}", expected.size(), got.size())};
}

std::optional<Mismatch> in_objects(const json::object& expected, const json::object& got,
                                   const Comparison& rules) {
  for (const auto& entry : expected) {
    const Json* other = got.if_contains(entry.key());
    if (other == nullptr) return Mismatch{"", str("the key {} is missing", brief_json(entry.key()))};
    if (auto mismatch = first_mismatch(entry.value(), *other, rules))
      return inside(brief_json(entry.key()), std::move(mismatch));
  }
  for (const auto& entry : got) {
    if (!expected.contains(entry.key()))
      return Mismatch{"", str("the key {} was not expected", brief_json(entry.key()))};
  }
  return std::nullopt;
}

std::optional<Mismatch> first_mismatch(const Json& expected, const Json& got, const Comparison& rules) {
  if (expected.is_array() && got.is_array()) return in_arrays(expected.get_array(), got.get_array(), rules);
  if (expected.is_object() && got.is_object())
    return in_objects(expected.get_object(), got.get_object(), rules);
  if (same_scalar(expected, got, rules)) return std::nullopt;
  return Mismatch{"", str("expected {}, got {}", brief_json(expected), brief_json(got))};
}

}  // namespace

std::string brief_json(const Json& value) { return brief(trim(to_line(value))); }

Difference compare_values(const Json& expected, const Json& got, const Comparison& comparison) {
  const auto mismatch = first_mismatch(expected, got, comparison);
  if (!mismatch) return std::nullopt;
  return mismatch->path.empty() ? mismatch->what : str("at {}: {}", mismatch->path, mismatch->what);
}

}  // namespace stockade::judge
