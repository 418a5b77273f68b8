// Formatting, splitting, and reading numbers.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stockade {

using Words = std::vector<std::string>;

std::string vstr(fmt::string_view format, fmt::format_args args);

// fmt::format, with the formatter compiled once instead of in every file.
template <class... Args>
std::string str(fmt::format_string<const Args&...> format, const Args&... args) {
  return vstr(format, fmt::make_format_args(args...));
}

inline bool mentions(std::string_view text, const auto& part) {
  return text.find(part) != std::string_view::npos;
}

bool contains(const auto& range, const auto& value) {
  return std::ranges::find(range, value) != std::ranges::end(range);
}

// The pieces between separators. Empty pieces are dropped.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);

template <class Range>
std::string join(const Range& pieces, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& piece : pieces) {
    joined.append(before).append(piece);
    before = separator;
  }
  return joined;
}

// The candidate that `word` is most likely a misspelling of.
std::optional<std::string_view> closest(std::string_view word, std::span<const std::string_view> candidates);

// With brackets around an IPv6 address.
std::string host_and_port(std::string_view host, std::string_view port);

// The whole text as a non-negative decimal number.
std::optional<uint64_t> to_number(std::string_view text);

// A finite decimal, perhaps with an exponent: not "nan", "inf" or hexadecimal.
std::optional<double> parse_decimal(std::string_view text);

// The number after `key` in a kernel table of "key value" or "key: value unit" lines.
std::optional<uint64_t> keyed_number(std::string_view table, std::string_view key);

// Sixteen random hexadecimal digits.
std::string random_name();

}  // namespace stockade
