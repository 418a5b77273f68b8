// Plain data as bytes, field by field. Two values of a type have the same bytes only if they are equal.
#pragma once

#include <bit>
#include <boost/pfr/core.hpp>
#include <variant>

#include "base/units.h"

namespace stockade {

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

template <class T>
void encode(std::string& out, const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    out.append(std::bit_cast<std::array<char, sizeof(T)>>(value).data(), sizeof(T));
  } else if constexpr (std::is_same_v<T, Duration>) {
    encode(out, value.count());
  } else if constexpr (std::is_same_v<T, std::string>) {
    encode(out, static_cast<uint32_t>(value.size()));
    out += value;
  } else if constexpr (std::ranges::range<T>) {
    encode(out, static_cast<uint32_t>(value.size()));
    for (const auto& item : value) encode(out, item);
  } else if constexpr (is_optional<T>) {
    encode(out, value.has_value());
    if (value) encode(out, *value);
  } else if constexpr (requires { value.index(); }) {
    encode(out, static_cast<uint16_t>(value.index()));
    std::visit([&](const auto& held) { encode(out, held); }, value);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { encode(out, field); });
  }
}

template <class... Values>
std::string encoded(const Values&... values) {
  std::string bytes;
  (encode(bytes, values), ...);
  return bytes;
}

}  // namespace stockade
