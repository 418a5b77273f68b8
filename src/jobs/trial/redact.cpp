#include "jobs/trial/redact.h"

#include <boost/algorithm/string/replace.hpp>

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
    if (mentions(text, value)) boost::replace_all(text, value, "[redacted]");
  }
  return text;
}

std::string Redactor::mask(std::string text) const {
  for (const std::string& value : values_) {
    if (mentions(text, value)) boost::replace_all(text, value, std::string(value.size(), '*'));
  }
  return text;
}

size_t Redactor::unfinished_end(std::string_view text) const {
  for (size_t size = std::min(text.size(), longest()); size > 0; --size) {
    const std::string_view end = text.substr(text.size() - size);
    if (std::ranges::any_of(values_, [&](const std::string& value) { return value.starts_with(end); }))
      return size;
  }
  return 0;
}

std::string RedactedStream::take(std::string_view bytes) {
  held_ += bytes;
  std::string text = style_ == Style::mask ? redactor_->mask(rest()) : redactor_->redact(rest());
  held_ = text.substr(text.size() - redactor_->unfinished_end(text));
  text.resize(text.size() - held_.size());
  return text;
}

void Redactor::redact_within(Json& document) const {
  constexpr auto own_words =
      names("status", "blame", "backend", "kind", "type", "verdict", "limits_hit", "waived", "reason",
            "answer", "reference", "change", "task", "task_digest", "setup_digest");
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
