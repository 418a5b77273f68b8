// Data sets whose tests are inputs and outputs: of a whole program, or of one function.
#include "embedded/jobs_score_formats.h"
#include "formats/document.h"
#include "jobs/score/formats/rows.h"

namespace stockade::score {
namespace {

// Many of these sets' solutions are wrong or in Python 2, so the problem is sound if one of a few passes.
constexpr size_t most_references = 3;

struct Examples {
  std::vector<std::pair<Json, Json>> pairs;  // an input and its output
  std::string function;
};

struct Rules {
  std::string_view preset;  // in presets.toml
  std::string_view check_of_calls;
  json::object compare;
  double seconds = 0;
};

Rules rules_of_live_code_bench() {
  return {"livecodebench", "assert_as_in_livecodebench", {{"mode", "lines"}}, 6};
}

Rules rules_of_apps() {
  return {"apps",
          "assert_as_in_apps",
          {{"mode", "lines"},
           {"ignore_spacing", true},
           {"float_absolute_tolerance", 1e-8},
           {"float_relative_tolerance", 1e-5}},
          4};
}

// Either a list of pairs, or a pair of lists.
Result<void> add_examples(const Json& given, Examples& examples) {
  if (const std::string function = text_of(given, "/fn_name"); !function.empty())
    examples.function = function;
  for (const Json& each : items_of(given, "")) {
    if (!each.is_object() || !each.get_object().contains("input") || !each.get_object().contains("output"))
      return invalid("a test lacks its input or its output");
    const bool has_streams = part_of(each, "/input/stdin").is_string();
    examples.pairs.emplace_back(part_of(each, has_streams ? "/input/stdin" : "/input"),
                                part_of(each, has_streams ? "/output/stdout" : "/output"));
    for (const char* place : {"/fn_name", "/metadata/func_name"}) {
      if (!text_of(each, place).empty()) examples.function = text_of(each, place);
    }
    if (text_of(each, "/testtype") == "functional" && examples.function.empty())
      return unusable("its tests call a function, but it does not say which");
  }
  const bool is_plural = part_of(given, "/inputs").is_array();
  const auto inputs = items_of(given, is_plural ? "/inputs" : "/input");
  const auto outputs = items_of(given, is_plural ? "/outputs" : "/output");
  if (inputs.size() != outputs.size())
    return unusable(str("it has {} inputs and {} outputs", inputs.size(), outputs.size()));
  for (size_t i = 0; i < inputs.size(); ++i) examples.pairs.emplace_back(inputs[i], outputs[i]);
  return {};
}

// Its key may be absent.
Result<void> add_examples_in(const json::object& row, std::string_view key, Examples& examples) {
  return with_context(key, add_examples(TRY(structure_in(row, key)), examples));
}

std::string as_stream(const Json& value) {
  if (is_text(value)) return std::string(value.get_string());
  if (!value.is_array()) return value.is_null() ? "" : literal(value);
  Words lines;
  for (const Json& line : value.get_array()) lines.push_back(as_stream(line));
  return join(lines, "\n");
}

// A text has one argument on each line, and its output is then JSON text too.
std::string test_of_call(const Rules& rules, const std::string& function, const Json& input,
                         const Json& output) {
  std::string given = is_text(input) ? join(split(trim(input.get_string()), '\n'), ",") : literal(input);
  if (!input.is_array()) given = str("[{}]", given);
  const std::string answer =
      is_text(input) && is_text(output) ? std::string(output.get_string()) : literal(output);
  return str("from stockade_datasets import {0}\n{0}({1}, {2}, {3})", rules.check_of_calls, function,
             literal(json_text(given)), literal(json_text(answer)));
}

Result<Template> contest_request(const Examples& examples, const Rules& rules, Words references = {}) {
  if (examples.pairs.empty()) return unusable("it has no tests");
  Template request{{"language", "python"},
                   {"limits", {{"cpu_time", rules.seconds}, {"memory", "4G"}}},
                   {"notes", rules.preset}};
  json::array cases;
  for (const auto& [input, output] : examples.pairs) {
    cases.push_back(examples.function.empty()
                        ? Json{{"stdin", as_stream(input)}, {"expected", as_stream(output)}}
                        : json_text(test_of_call(rules, examples.function, input, output)));
  }
  request[examples.function.empty() ? "cases" : "tests"] = std::move(cases);
  if (examples.function.empty()) {
    request["compare"] = rules.compare;
  } else {
    request["function"] = {{"name", examples.function}};
    request["tests_box"] = "separate";
  }
  references.resize(std::min(references.size(), most_references));
  if (!references.empty()) request["reference"] = json_texts(references);
  return request;
}

Words texts_among(const Json& list) {
  Words texts;
  for (const Json& each : items_of(list, "")) {
    if (is_text(each)) texts.emplace_back(each.get_string());
  }
  return texts;
}

std::string preset_for(const std::string& name, std::string_view sources) {
  static const Json presets = parse_document(embedded::presets_toml).value_or(Document());
  std::string lines;
  for (const Json& entry : items_of(presets, "/" + name)) {
    const Words words = entry.is_array() ? texts_among(entry) : Words{text_of(entry, "")};
    const auto is_mentioned = [&](const std::string& word) { return mentions(sources, word); };
    if (words.size() == 1 || std::any_of(words.begin() + 1, words.end(), is_mentioned))
      lines += words.front() + '\n';
  }
  return lines;
}

}  // namespace

Result<Template> read_live_code_bench(const json::object& row) {
  Examples examples{.function = text_of(TRY(structure_in(row, "metadata")), "/func_name")};
  for (const char* key : {"public_test_cases", "private_test_cases", "test"})
    TRY(add_examples_in(row, key, examples));
  return contest_request(examples, rules_of_live_code_bench());
}

Result<Template> read_apps(const json::object& row) {
  Examples examples;
  TRY(add_examples_in(row, "input_output", examples));
  return contest_request(examples, rules_of_apps(), texts_among(TRY(structure_in(row, "solutions"))));
}

Result<Template> read_code_contests(const json::object& row) {
  Examples examples;
  for (const char* key : {"public_tests", "private_tests", "generated_tests"})
    TRY(add_examples_in(row, key, examples));
  const Json limit = TRY(structure_in(row, "time_limit"));
  const double seconds =
      real_of(part_of(limit, "/seconds")).value_or(0) + (real_of(part_of(limit, "/nanos")).value_or(0) / 1e9);

  constexpr int python_3 = 3;
  const Json solutions = TRY(structure_in(row, "solutions"));
  Words references;
  for (size_t i = 0; i < items_of(solutions, "/language").size(); ++i) {
    const Json& language = items_of(solutions, "/language")[i];
    if (language == python_3 || language == "PYTHON3")
      references.push_back(text_of(solutions, str("/solution/{}", i)));
  }
  return contest_request(
      examples,
      {"", "", {{"case_sensitive", false}, {"float_absolute_tolerance", 1e-5}}, std::max(seconds, 10.0)},
      std::move(references));
}

// The graders that trainers use for such rows compare as APPS does, and import what LiveCodeBench does.
Result<Template> read_inputs_and_outputs(const json::object& row) {
  Examples examples{.function = std::string(text_at(row, "fn_name"))};
  if (has(row, "inputs")) TRY(add_examples(row, examples));
  for (const char* key : {"tests", "test_cases", "test"}) TRY(add_examples_in(row, key, examples));
  Rules rules = rules_of_apps();
  rules.preset = "livecodebench";
  rules.seconds = 10;
  Template request = TRY(contest_request(examples, rules));
  if (!text_at(row, "language").empty()) request["language"] = text_at(row, "language");
  return request;
}

void adapt_contest(Template& request, const Json& notes, SampleCode& code) {
  const bool has_function = request.contains("function");
  if (!has_function && !code.language.empty() && !lowercase(code.language).starts_with("py")) {
    request["language"] = code.language;
    request.erase("reference");
  }
  if (!text_at(request, "language").starts_with("py")) return;
  const std::string references =
      request.contains("reference") ? join(texts_among(request["reference"]), "\n") : "";
  const std::string prelude = preset_for(text_of(notes, ""), code.text + references);
  // Or the preset's math.gcd would answer for a sample that has no function of that name.
  if (const std::string name = has_function ? text_of(request["function"], "/name") : "";
      !mentions(code.text, name))
    code.text += str("\nglobals().pop('{}', None)\n", name);
  if (!prelude.empty()) request["prelude"] = prelude;
}

}  // namespace stockade::score
