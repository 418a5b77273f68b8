#include "base/text.h"

#include <fmt/format.h>
#include <sys/random.h>

#include <charconv>
#include <cmath>
#include <cstdlib>

namespace stockade {
namespace {

constexpr std::string_view blanks = " \t\r\n";

}  // namespace

std::string vstr(fmt::string_view format, fmt::format_args args) { return fmt::vformat(format, args); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string host_and_port(std::string_view host, std::string_view port) {
  return !mentions(host, ':') ? str("{}:{}", host, port) : str("[{}]:{}", host, port);
}

std::optional<uint64_t> to_number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::optional<uint64_t> keyed_number(std::string_view table, std::string_view key) {
  for (size_t at = table.find(key); at != std::string_view::npos; at = table.find(key, at + 1)) {
    const std::string_view rest = table.substr(at + key.size());
    if ((at > 0 && table[at - 1] != '\n') || !(rest.starts_with(' ') || rest.starts_with(':'))) continue;
    const std::string_view value = trim(rest.substr(1));
    return to_number(value.substr(0, value.find_first_of(blanks)));
  }
  return std::nullopt;
}

std::optional<double> parse_decimal(std::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789+-.eE") != std::string_view::npos)
    return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  const double value = std::strtod(terminated.c_str(), &end);
  return *end == '\0' && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string random_name() {
  uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, 0) < 0) std::abort();  // so few bytes come whole, and never fail
  return str("{:016x}", bits);
}

}  // namespace stockade
