// Other people's bytes as text, and text that is safe to show.
#pragma once

#include "base/units.h"

namespace stockade {

// The size of the longest start of `bytes` that is UTF-8.
size_t valid_utf8_prefix(std::string_view bytes);

// Valid UTF-8, with U+FFFD for each byte that was not.
std::string valid_utf8(std::string_view bytes);

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// With LF for each CRLF.
std::string without_returns(std::string_view text);

bool has_utf16_mark(std::string_view bytes);

// The bytes of a user's text file as UTF-8, without a byte order mark. Only such a mark selects UTF-16. Bytes
// that are not valid in that encoding are returned as they are.
std::string decode_text(std::string_view file);

// Reads a text file that a user names, and decodes it.
Result<std::string> load_text(const std::string& path, Bytes limit = 1_MiB);

// One line that is safe on a terminal: control characters and stray bytes become escapes.
std::string printable(std::string_view bytes);

std::string base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);  // which may be broken into lines

}  // namespace stockade
