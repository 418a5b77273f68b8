// Output for a person: lines on standard output, under which a terminal also shows what is going on.
#pragma once

#include "base/units.h"

namespace stockade::cli {

enum class Colour : uint8_t { green = 32, red = 31, yellow = 33, faint = 2 };

class Progress : Immovable {
 public:
  Progress();
  ~Progress() { clear(); }

  void show(std::string_view doing);
  void clear();

  void print_line(std::string_view line);

  // Only on a terminal, and unless NO_COLOR is set.
  std::string coloured(Colour colour, std::string_view text) const;

 private:
  bool live_;
  bool colours_;
  bool showing_ = false;
};

// Indents untrusted text and escapes its control characters. Keeps only the first or last `most` lines.
enum class Keep : uint8_t { first, last };
std::string quoted_lines(std::string_view text, size_t most, Keep keep);

}  // namespace stockade::cli
