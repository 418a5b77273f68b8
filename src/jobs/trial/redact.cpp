#include "jobs/trial/redact.h"

#include "formats/encoding.h"

namespace stockade::trial {

Redactor::Redactor(const Words& variables) {
  constexpr size_t shortest_secret = 6;
  for (const std::string& variable : variables) {
    std::string value = variable.substr(variable.find('=') + 1);
    if (value.size() >= shortest_secret) values_.push_back(std::move(value));
  }
  std::ranges::sort(values_, std::greater(), &std::string::size);
}

std::string Redactor::redact(std::string text) const {
  for (const std::string& value : values_) {
    std::string clean;
    size_t from = 0;
    for (size_t at = 0; (at = text.find(value, from)) != std::string::npos; from = at + value.size())
      clean.append(text, from, at - from).append("[redacted]");
    text = clean.append(text, from);
  }
  return text;
}

void Redactor::redact_within(Json& document) const {
  constexpr auto own_words = names("status", "blame", "backend", "kind", "type", "verdict", "limits_hit",
                                   "waived", "reason", "answer", "reference");
  if (auto* text = document.if_string()) *text = valid_utf8(redact(std::string(*text)));
  if (auto* list = document.if_array()) {
    for (Json& item : *list) redact_within(item);
  }
  if (auto* object = document.if_object()) {
    for (auto& entry : *object) {
      if (!contains(own_words, std::string_view(entry.key()))) redact_within(entry.value());
    }
  }
}

}  // namespace stockade::trial
