#include "formats/outcome_json.h"

#include <charconv>
#include <cmath>

#include "formats/encoding.h"
#include "formats/exact_json.h"

namespace stockade {
namespace {

json::array names_in(const std::vector<Limit>& limits) {
  json::array array;
  for (const Limit limit : limits) array.emplace_back(name(limit));
  return array;
}

double to_the_microsecond(Duration time) { return static_cast<double>(time / 1us) / 1e6; }

void add_stream(json::object& object, const std::string& key, const std::optional<std::string>& bytes) {
  if (!bytes) return;
  const std::string text = valid_utf8(*bytes);
  object[key] = text;
  if (text != *bytes) object[key + "_base64"] = base64(*bytes);
}

// Boost.JSON would write 0.041 as 4.1E-2.
void append(std::string& line, const Json& value) {
  std::string_view before;
  if (const auto* object = value.if_object()) {
    line += '{';
    for (const auto& entry : *object) {
      line.append(std::exchange(before, ", ")).append(json::serialize(entry.key())).append(": ");
      append(line, entry.value());
    }
    line += '}';
  } else if (const auto* array = value.if_array()) {
    line += '[';
    for (const Json& item : *array) append(line.append(std::exchange(before, ", ")), item);
    line += ']';
  } else if (const auto whole = big_integer(value)) {
    line += *whole;
  } else if (const auto* real = value.if_double()) {
    const double size = std::abs(*real);
    const bool plain = size == 0 || (size > 1e-21 && size < 1e21);  // any other would take hundreds of digits
    std::array<char, 64> digits{};
    const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
    const char* end = std::to_chars(digits.begin(), digits.end(), *real, format).ptr;
    const std::string_view shortest(digits.data(), end);
    line.append(shortest).append(shortest.find_first_of(".e") == std::string_view::npos ? ".0" : "");
  } else {
    line += json::serialize(value);
  }
}

}  // namespace

Json json_text(std::string_view bytes) { return json::string(valid_utf8(bytes)); }

Json text_or_null(std::string_view bytes) { return bytes.empty() ? nullptr : json_text(bytes); }

json::array json_texts(const Words& texts) {
  json::array array;
  for (const std::string& text : texts) array.push_back(json_text(text));
  return array;
}

Json to_json(const std::optional<Error>& error) {
  if (!error) return nullptr;
  return json::object{{"kind", name(error->kind)},
                      {"message", json_text(error->message)},
                      {"remedy", json_text(error->advice())}};
}

json::object to_json(const Outcome& outcome) {
  json::object object;
  object["status"] = name(outcome.status);
  object["blame"] = name(outcome.blame());
  object["retryable"] = outcome.retryable();
  object["exit_code"] = json_or_null(outcome.exit_code);
  object["signal"] = json_or_null(outcome.signal);
  object["cpu_seconds"] = to_the_microsecond(outcome.cpu_time);
  object["wall_seconds"] = to_the_microsecond(outcome.wall_time);
  object["starved_seconds"] = to_the_microsecond(outcome.starved_time);
  object["memory_bytes"] = outcome.memory;
  object["limits_hit"] = names_in(outcome.limits_hit);
  object["backend"] = json_text(outcome.backend);
  object["waived"] = names_in(outcome.waived);
  if (outcome.network_waived) object["waived"].get_array().emplace_back("network");
  if (outcome.no_loopback) object["no_loopback"] = true;
  object["error"] = to_json(outcome.error);
  add_stream(object, "stdout", outcome.standard_output);
  add_stream(object, "stderr", outcome.standard_error);
  object["truncated"] = outcome.truncated;
  object["not_copied"] = json_texts(outcome.not_copied);
  return object;
}

json::object to_json(const Limits& limits) {
  return {{"cpu_time", to_the_microsecond(limits.cpu_time)},
          {"wall_time", to_the_microsecond(limits.wall_time)},
          {"memory", limits.memory},
          {"stack", limits.stack},
          {"processes", limits.processes},
          {"cpus", static_cast<double>(limits.millicpus) / 1000},
          {"output", limits.output},
          {"file_size", limits.file_size},
          {"disk", limits.disk},
          {"open_files", limits.open_files},
          {"core", limits.core}};
}

std::string to_line(const Json& value) {
  std::string line;
  append(line, value);
  return line + '\n';
}

}  // namespace stockade
