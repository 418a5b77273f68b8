// Keeps the values of variables out of text that is shown or stored.
#pragma once

#include <boost/json/value.hpp>
#include <string>
#include <vector>

namespace stockade {

class Redactor {
 public:
  // Each is NAME=VALUE. A value of a few bytes is no secret, and would be found everywhere.
  explicit Redactor(const std::vector<std::string>& variables);

  std::string redact(std::string text) const;

  // In every string but those that can only be one of our own words.
  void redact_within(boost::json::value& document) const;

 private:
  std::vector<std::string> values_;  // the longest first
};

}  // namespace stockade
