// Keeps the values of variables out of text that is shown or stored.
#pragma once

#include <string>
#include <vector>
#include "formats/json.h"

namespace stockade::trial {

class Redactor {
 public:
  // Each is NAME=VALUE. A value of a few bytes is no secret, and would be found everywhere.
  explicit Redactor(const Words& variables);

  std::string redact(std::string text) const;

  // In every string but those that can only be one of our own words.
  void redact_within(Json& document) const;

 private:
  Words values_;  // the longest first
};

}  // namespace stockade::trial
