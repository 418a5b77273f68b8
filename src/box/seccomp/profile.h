// Seccomp profiles in Docker's JSON format.
#pragma once

#include <seccomp.h>

#include <vector>

#include "base/result.h"

namespace stockade {

struct Profile {
  struct Rule {
    int call = 0;
    uint32_t action = 0;
    std::vector<scmp_arg_cmp> conditions;  // all must hold
  };

  uint32_t fallback = 0;
  std::vector<Rule> rules;
};

// The box has no capabilities and only the machine's own ABI, so rules for any others are left out. A
// profile that restricts nothing, or would not let a program start, is an error.
Result<Profile> parse_profile(std::string_view text);

}  // namespace stockade
