// A regular expression, for text that an agent wrote.
#pragma once

#include <memory>

#include "base/result.h"

struct pcre2_real_code_8;

namespace stockade::trial {

class Pattern {
 public:
  // PCRE2's syntax, in UTF-8, with ^ and $ at each line.
  static Result<Pattern> compile(std::string_view text);

  // Fails if the search takes too much time or memory.
  Result<bool> is_in(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace stockade::trial
