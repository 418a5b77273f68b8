#include "jobs/judge/compare/comparison.h"

#include <cmath>

namespace stockade::judge {

bool Comparison::same_number(double expected, double got) const {
  const double error = std::abs(got - expected);
  return error <= absolute_tolerance.value_or(0) ||
         error <= relative_tolerance.value_or(0) * std::abs(expected);
}

bool Comparison::same_text(std::string_view expected, std::string_view got) const {
  return expected == got || (!case_sensitive && lowercase(expected) == lowercase(got));
}

std::string brief(std::string_view text) {
  size_t size = 60;
  if (text.size() <= size) return std::string(text);
  while (size > 56 && (text[size] & 0xC0) == 0x80) --size;  // not inside a character
  return std::string(text.substr(0, size)) + "...";
}

}  // namespace stockade::judge
