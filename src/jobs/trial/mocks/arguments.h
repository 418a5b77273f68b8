// What a command line means, whichever way it was written.
#pragma once

#include <set>

#include "base/text.h"

namespace stockade::trial {

// What cannot be told from a command line itself.
struct Syntax {
  std::set<std::string> switches;  // flags that take no value
  std::set<std::string> ignored;
};

struct NormalForm {
  struct Flag {
    std::string name;
    std::optional<std::string> value;
    auto operator<=>(const Flag&) const = default;
  };

  Words positionals;
  std::vector<Flag> flags;  // sorted

  auto operator<=>(const NormalForm&) const = default;

  // Whether its positionals start with those of `part`, and it has every flag of it.
  bool extends(const NormalForm& part) const;
};

// Not "-", "--" or a negative number.
bool is_flag(std::string_view word);

// A flag takes the next word as its value, unless it is a switch or that word is a flag too. Flags that only
// choose the format of the output are dropped.
NormalForm normalize(const Words& argv, const Syntax& syntax);

// The flags that these command lines have only without a value.
std::set<std::string> switches_in(const std::vector<Words>& lines);

}  // namespace stockade::trial
