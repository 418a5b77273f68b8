// Enumerations with names. An enumeration takes part by declaring `names_of(E)` beside itself: an array
// with one name for each enumerator, in order.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace stockade {

template <class... Words>
constexpr std::array<std::string_view, sizeof...(Words)> names(Words... words) {
  return {words...};
}

template <class Enum>
constexpr std::string_view name(Enum value) {
  return names_of(value)[static_cast<size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> named(std::string_view word) {
  const auto all = names_of(Enum{});
  const auto found = std::ranges::find(all, word);
  if (found == all.end()) return std::nullopt;
  return static_cast<Enum>(found - all.begin());
}

template <class Enum>
constexpr auto every() {
  std::array<Enum, names_of(Enum{}).size()> all{};
  for (size_t i = 0; i < all.size(); ++i) all.at(i) = static_cast<Enum>(i);
  return all;
}

}  // namespace stockade
