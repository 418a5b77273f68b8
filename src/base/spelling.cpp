// Suggestions for a word that is misspelt.
#include <numeric>

#include "base/result.h"

namespace stockade {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + size_t{letter != to[i - 1]};
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string_view> closest(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr size_t longest_word = 64;
  const std::string lower = lowercase(word.substr(0, longest_word));
  std::optional<std::string_view> best;
  size_t bound = std::max<size_t>(2, lower.size() / 3) + 1;
  for (const std::string_view candidate : candidates) {
    const bool abbreviates = lower.size() >= 3 && candidate.starts_with(lower);
    const size_t distance = abbreviates ? 1 : edit_distance(lower, lowercase(candidate));
    if (distance < bound && distance < lower.size()) {
      best = candidate;
      bound = distance;
    }
  }
  return best;
}

Failure unknown(std::string_view what, std::string_view word, std::span<const std::string_view> choices) {
  const auto guess = closest(word, choices);
  return invalid("unknown {} '{}'", what, word)
      .advise("{}",
              guess ? str("Did you mean '{}'?", *guess) : str("The choices are {}.", join(choices, ", ")));
}

}  // namespace stockade
