#include "formats/text_position.h"

#include "base/text.h"

namespace stockade {

TextPosition TextPosition::after(std::string_view text) const {
  TextPosition end = *this;
  for (size_t at = 0; (at = text.find('\n')) != std::string_view::npos; text.remove_prefix(at + 1))
    end = {end.line + 1, 1};
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
  end.column += static_cast<size_t>(std::ranges::count_if(text, starts_character));
  return end;
}

std::string TextPosition::describe() const { return str("line {}, column {}", line, column); }

}  // namespace stockade
