// Other people's bytes as text, and text that is safe to show.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stockade {

// The size of the longest start of `bytes` that is UTF-8.
size_t valid_utf8_prefix(std::string_view bytes);

// Valid UTF-8, with U+FFFD for each byte that was not.
std::string valid_utf8(std::string_view bytes);

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// With LF for each CRLF.
std::string without_returns(std::string_view text);

// A text file as UTF-8: a byte order mark is dropped, and UTF-16 that has one is converted.
std::string decode_text(std::string_view file);

// One line that is safe on a terminal: control characters and stray bytes become escapes.
std::string printable(std::string_view bytes);

std::string base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);  // which may be broken into lines

}  // namespace stockade
