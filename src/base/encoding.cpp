#include "base/encoding.h"

#include <algorithm>

#include "base/text.h"

namespace stockade {
namespace {

struct Character {
  char32_t code = 0;
  size_t size = 0;  // 0 when the text does not start with valid UTF-8
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const size_t size = 2 + size_t{lead >= 0xE0} + size_t{lead >= 0xF0};
  if (text.size() < size) return {};
  char32_t code = lead & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return {};
    code = (code << 6) | (byte & 0x3F);
  }
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (overlong || surrogate || code > 0x10FFFF) return {};
  return {code, size};
}

void append_character(std::string& text, char32_t code) {
  const unsigned following = unsigned{code >= 0x80} + unsigned{code >= 0x800} + unsigned{code >= 0x10000};
  text += static_cast<char>((following == 0 ? 0 : 0xFF80U >> following) | (code >> (6 * following)));
  for (unsigned left = following; left-- > 0;)
    text += static_cast<char>(0x80 | ((code >> (6 * left)) & 0x3F));
}

// C0 and C1 controls, and the marks that reorder the text around them.
bool steers_a_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string escaped(char byte) {
  switch (byte) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return str("\\x{:02x}", static_cast<unsigned char>(byte));
  }
}

}  // namespace

size_t valid_utf8_prefix(std::string_view bytes) {
  size_t at = 0;
  for (size_t size = 1; at < bytes.size() && size > 0; at += size)
    size = (bytes[at] & 0x80) == 0 ? 1 : first_character(bytes.substr(at)).size;
  return at;
}

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (size_t valid = 0; (valid = valid_utf8_prefix(bytes)) < bytes.size(); bytes.remove_prefix(valid + 1))
    text.append(bytes.substr(0, valid)).append("\uFFFD");
  return text.append(bytes);
}

std::string without_returns(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (size_t at = 0; (at = text.find("\r\n")) != std::string_view::npos; text.remove_prefix(at + 2))
    plain.append(text.substr(0, at)).push_back('\n');
  return plain.append(text);
}

std::string decode_text(std::string_view file) {
  if (file.starts_with(byte_order_mark)) return std::string(file.substr(byte_order_mark.size()));
  const bool little_endian = file.starts_with("\xFF\xFE");
  if (!little_endian && !file.starts_with("\xFE\xFF")) return std::string(file);

  const auto unit = [&](size_t at) -> char32_t {
    if (at + 1 >= file.size()) return 0;
    return static_cast<char32_t>(static_cast<uint8_t>(file[at + size_t{little_endian}]) << 8) |
           static_cast<uint8_t>(file[at + size_t{!little_endian}]);
  };
  std::string text;
  for (size_t at = 2; at + 1 < file.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xFC00) == 0xD800 && (unit(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    append_character(text, code);
  }
  return text;
}

std::string printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto [code, size] = first_character(bytes);
    const bool safe = size > 0 && !steers_a_terminal(code);
    text += safe ? std::string(bytes.substr(0, size)) : escaped(bytes.front());
    bytes.remove_prefix(safe ? size : 1);
  }
  return text;
}

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string base64(std::string_view bytes) {
  std::string text;
  text.reserve((bytes.size() + 2) / 3 * 4);
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i)
      bits = bits << 8 | (i < group.size() ? static_cast<uint8_t>(group[i]) : 0U);
    for (size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? base64_digits[(bits >> (6 * (3 - i))) & 63] : '=';
  }
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char each : text.substr(0, text.find_last_not_of("=\r\n") + 1)) {
    if (each == '\n' || each == '\r') continue;
    const size_t digit = base64_digits.find(each);
    if (digit == std::string_view::npos) return std::nullopt;
    bits = bits << 6 | static_cast<uint32_t>(digit);
    count += 6;
    if (count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return count == 6 ? std::nullopt : std::optional(std::move(bytes));
}

}  // namespace stockade
