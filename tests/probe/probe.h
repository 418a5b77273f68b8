// The program that tests run in a box, and outside one to show that a probe works where nothing guards.
//
//   probe NAME [ARG...] [+ NAME [ARG...]]...
//
// The steps run in order until one fails. Each is bounded, and an alarm ends the whole.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/units.h"

namespace stockade::probe {

struct Arguments {
  std::vector<std::string> words;

  const char* text(size_t index) const { return words.at(index).c_str(); }
  Bytes size(size_t index) const { return parse_size(words.at(index)).value(); }
  Duration time(size_t index) const { return parse_time(words.at(index)).value(); }
  long number(size_t index) const { return std::stol(words.at(index), nullptr, 0); }
};

using Steps = std::map<std::string, bool (*)(const Arguments&)>;

Steps resource_steps();
Steps stream_steps();
Steps escape_steps();

// Prints a line, and tells whether it could.
bool say(std::string_view line);

}  // namespace stockade::probe
