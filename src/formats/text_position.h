// A place in a text, as an editor shows it.
#pragma once

#include <string>

namespace stockade {

struct TextPosition {
  size_t line = 1;
  size_t column = 1;  // in characters

  // Where `text` ends, if it starts here.
  TextPosition after(std::string_view text) const;

  // "line 3, column 14"
  std::string describe() const;
};

}  // namespace stockade
