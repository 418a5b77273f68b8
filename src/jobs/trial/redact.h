// Keeps the values of variables out of text that is shown or stored.
#pragma once

#include "base/text.h"
#include "formats/json.h"

namespace stockade::trial {

class Redactor {
 public:
  // Each is NAME=VALUE. A value of a few bytes is no secret, and would be found everywhere.
  explicit Redactor(const Words& variables);

  std::string redact(std::string text) const;

  // Redacts every string, except in the fields that hold one of Stockade's own fixed words.
  void redact_within(Json& document) const;

 private:
  Words values_;  // the longest first
};

}  // namespace stockade::trial
