#include "formats/encoding.h"

#include <utf8.h>

#include <boost/beast/core/detail/base64.hpp>

#include "base/file.h"

namespace stockade {
namespace {

// C0 and C1 controls, and the marks that reorder the text around them.
bool is_terminal_control(char32_t code) {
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
  return static_cast<size_t>(utf8::find_invalid(bytes.begin(), bytes.end()) - bytes.begin());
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

bool has_utf16_mark(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

std::string decode_text(std::string_view file) {
  if (file.starts_with(byte_order_mark)) return std::string(file.substr(byte_order_mark.size()));
  if (!has_utf16_mark(file)) return std::string(file);

  std::u16string units(file.size() / 2, u'\0');
  file.copy(reinterpret_cast<char*>(units.data()), 2 * units.size());
  if (units.front() != u'\uFEFF') {
    for (char16_t& unit : units) unit = __builtin_bswap16(unit);
  }
  try {
    return utf8::utf16to8(std::u16string_view(units).substr(1));
  } catch (const utf8::exception&) {
    return std::string(file);
  }
}

Result<std::string> load_text(const std::string& path, Bytes limit) {
  return decode_text(TRY(as_invalid(read_file(path, AT_FDCWD, limit))));
}

std::string printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const char* end = bytes.begin();
    const bool safe =
        valid_utf8_prefix(bytes.substr(0, 4)) > 0 && !is_terminal_control(utf8::unchecked::next(end));
    const std::string_view character = safe ? std::string_view(bytes.begin(), end) : bytes.substr(0, 1);
    text += safe ? std::string(character) : escaped(bytes.front());
    bytes.remove_prefix(character.size());
  }
  return text;
}

namespace beast_base64 = boost::beast::detail::base64;

std::string base64(std::string_view bytes) {
  std::string text(beast_base64::encoded_size(bytes.size()), '\0');
  beast_base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string digits(text.substr(0, text.find_last_not_of("=\r\n") + 1));
  std::erase_if(digits, [](char each) { return each == '\n' || each == '\r'; });
  std::string bytes(beast_base64::decoded_size(digits.size() + 3), '\0');
  const auto [written, read] = beast_base64::decode(bytes.data(), digits.data(), digits.size());
  if (read != digits.size() || read % 4 == 1) return std::nullopt;
  bytes.resize(written);
  return bytes;
}

}  // namespace stockade
