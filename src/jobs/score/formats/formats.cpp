#include "jobs/score/formats/formats.h"

#include "jobs/score/formats/markdown.h"
#include "jobs/score/formats/pickled_text.h"
#include "jobs/score/formats/python_text.h"
#include "jobs/score/formats/rows.h"

namespace stockade::score {
namespace {

using Row = json::object;

// A table gives every row each key that any row has, with null for its value.
void drop_padding(Json& value) {
  auto* fields = value.if_object();
  if (fields == nullptr) return;
  Row kept;
  for (auto& [key, field] : *fields) {
    if (!field.is_null() || key == "expected") kept[key] = std::move(field);
  }
  *fields = std::move(kept);
}

Result<Template> read_judge_request(const Row& row) {
  TRY(check_spelling(row, names("prompt")));
  Json padded = row;
  drop_padding(padded);
  Template request = std::move(padded.get_object());
  for (auto& [key, field] : request) {
    drop_padding(field);
    if (key == "cases" && field.is_array()) std::ranges::for_each(field.get_array(), drop_padding);
  }
  request.erase("task_id");
  request.erase("source");
  request.emplace("language", "python");
  if (request.contains("prompt")) request["prompt"] = TRY(text_in(row, "prompt"));
  return request;
}

// Its first item, or for JSON text its first characters, tell a list of tests from a list of examples.
bool has_examples(const Row& row, std::string_view key) {
  const Json* given = Fields(row)[key];
  std::string_view text = trim(text_at(row, key));
  if (text.starts_with('[')) text = trim(text.substr(1));
  return given != nullptr &&
         (given->is_object() || part_of(*given, "/0").is_object() || text.starts_with('{'));
}

// Rows of inputs and outputs may have a blank one for each.
bool has_asserts(const Row& row) {
  const bool has_some = !trim(text_in(row, "assert_case").value_or("?")).empty();
  return has_some || (has(row, "test_cases") && !has_examples(row, "test_cases"));
}

bool is_eval_plus(const Row& row) { return has(row, "plus_input") || has(row, "base_input"); }
bool is_mbpp_plus(const Row& row) {
  return is_eval_plus(row) ? lowercase(text_at(row, "task_id")).starts_with("mbpp")
                           : has(row, "test_list") && has(row, "test");
}
Result<Template> read_mbpp_plus(const Row& row) {
  return is_eval_plus(row) ? read_eval_plus(row) : read_mbpp(row);
}

// To add a format, add a row. The first that recognises a problem is taken.
constexpr auto formats = std::to_array<Format>({
    {"mbpp+", is_mbpp_plus, read_mbpp_plus, nullptr, true},
    {"humaneval+", is_eval_plus, read_eval_plus, nullptr, true},
    {"bigcodebench", [](const Row& row) { return has(row, "complete_prompt") || has(row, "code_prompt"); },
     read_big_code_bench, adapt_big_code_bench},
    {"humaneval-x", [](const Row& row) { return has(row, "declaration") && has(row, "test"); },
     read_human_eval_x, adapt_translated},
    {"leetcode", [](const Row& row) { return text_at(row, "entry_point").starts_with("Solution()"); },
     read_leetcode},
    {"humaneval", [](const Row& row) { return has(row, "entry_point"); }, read_human_eval},
    {"mbpp", [](const Row& row) { return has(row, "test_list"); }, read_mbpp},
    {"livecodebench",
     [](const Row& row) { return has(row, "public_test_cases") || is_packed(text_at(row, "test")); },
     read_live_code_bench, adapt_contest},
    {"taco", [](const Row& row) { return has(row, "input_output") && has(row, "skill_types"); }, read_apps,
     adapt_contest},
    {"apps", [](const Row& row) { return has(row, "input_output"); }, read_apps, adapt_contest},
    {"codecontests", [](const Row& row) { return has(row, "public_tests"); }, read_code_contests,
     adapt_contest},
    {"multipl-e",
     [](const Row& row) {
       return has(row, "name") && has(row, "language") && !text_at(row, "tests").empty();
     },
     read_multipl_e, adapt_translated},
    {"asserts", has_asserts, read_asserts},
    {"inputs-outputs",
     [](const Row& row) {
       return has(row, "inputs") || has_examples(row, "tests") || has_examples(row, "test_cases") ||
              has_examples(row, "test");
     },
     read_inputs_and_outputs, adapt_contest},
    {"judge", [](const Row& row) { return has(row, "cases") || has(row, "tests"); }, read_judge_request},
    {"pytest",
     [](const Row& row) {
       const std::string_view test = text_at(row, "test");
       return has(row, "test_code") || has(row, "pytest") || has(row, "functional") ||
              mentions(test, "def test");
     },
     read_test_code},
});

std::vector<std::string_view> format_names() {
  std::vector<std::string_view> all;
  std::ranges::transform(formats, std::back_inserter(all), &Format::name);
  return all;
}

Result<const Format*> recognise(const Row& row) {
  const auto* found =
      std::ranges::find_if(formats, [&](const Format& format) { return format.recognises(row); });
  if (found != formats.end()) return found;
  TRY(check_spelling(row, names("entry_point", "test_list", "input_output")));
  // A data set's own "test" is no misspelling of "tests".
  if (!row.contains("prompt") && !row.contains("code")) TRY(check_spelling(row, names("cases", "tests")));
  return invalid("it is no problem of a known format: {}", join(format_names(), ", "))
      .advise("docs/datasets.md lists the keys of each.");
}

// The row with its compressed tests as JSON text, or nothing if it has none.
Result<std::optional<Row>> with_tests_unpacked(const Row& row, Bytes most) {
  std::optional<Row> unpacked;
  for (const auto& entry : row) {
    const std::string_view key = entry.key();
    const std::string_view text = trim(text_at(row, key));
    if (!(mentions(key, "test") || key == "input_output") || !is_packed(text)) continue;
    const std::string tests = TRY(with_context(key, unpack_pickled_text(text, most)));
    most -= tests.size();
    if (!unpacked) unpacked = row;
    (*unpacked)[key] = tests;
  }
  return unpacked;
}

Result<Template> read_within_limits(const Format& format, const Row& given, const Reading& reading) {
  const auto unpacked =
      format.adapt == adapt_contest ? TRY(with_tests_unpacked(given, reading.most_unpacked)) : std::nullopt;
  const Row& row = unpacked ? *unpacked : given;
  for (const auto& entry : row) {
    const std::string_view key = entry.key();
    TRY(with_context(key, check_value_count(text_at(row, key), reading.most_values)));
  }
  return format.read(row);
}

// A reference that the setup holds adds nothing to it.
std::string identity_of(Template request) {
  const std::string_view reference = text_at(request, "reference");
  if (!reference.empty() && mentions(text_at(request, "setup"), reference)) {
    Template rest;
    for (auto& [key, value] : request) {
      if (key != "reference") rest[key] = std::move(value);
    }
    return to_line(rest);
  }
  return to_line(request);
}

}  // namespace

Result<const Format*> format_named(std::string_view name) {
  const auto* found = std::ranges::find(formats, lowercase(name), &Format::name);
  if (found == formats.end()) return unknown("format", name, format_names());
  return found;
}

Result<ReadProblem> read_problem(const Row& row, const Reading& reading) {
  TRY(check_spelling(row, names("canonical_solution", "test_imports", "test_setup_code")));
  ReadProblem problem{reading.format != nullptr ? reading.format : TRY(recognise(row))};
  auto request = read_within_limits(*problem.format, row, reading);
  if (!request && request.error().kind == ErrorKind::checker_failed) {
    problem.identity = problem.flaw.emplace(std::move(request.error())).message;
    return problem;
  }
  problem.request = TRY(std::move(request));
  const bool has_tests = problem.request.contains("tests");
  if (has_tests && reading.tests_box) problem.request["tests_box"] = name(*reading.tests_box);
  problem.identity = identity_of(problem.request);
  if (has_tests && problem.format->read != read_judge_request) problem.request.emplace("tests_box", "auto");
  return problem;
}

json::object request_for(const Format& format, Template request, SampleCode code) {
  const std::string language =
      code.language.empty() ? std::string(text_at(request, "language")) : code.language;
  const std::string name = request.contains("function") ? text_of(request["function"], "/name") : "";
  const auto is_answer = [&](std::string_view block) {
    if (trim(block).ends_with(':')) return false;  // it only quotes a signature
    if (!name.empty() && name != "*") return defines(block, name.substr(name.rfind('.') + 1));
    if (format.adapt == adapt_translated) return restates_function(request, block);
    if (!request.contains("tests") && !request.contains("function")) return true;
    return std::ranges::any_of(split(block, '\n'), [](std::string_view line) {
      return (line.starts_with("def ") && !line.starts_with("def test")) || line.starts_with("class ");
    });
  };
  auto fenced = fenced_code(code.text, language, is_answer);
  if (fenced) code.text = std::move(*fenced);
  if (format.adapt != nullptr)
    format.adapt(request, request.contains("notes") ? Json(request["notes"]) : Json(), code);

  std::string source = code.is_whole ? "" : std::string(text_at(request, "prompt"));
  // A fenced block often starts the function again, rather than going on with it.
  const bool starts_again = fenced && text_at(request, "language") == "python" && !source.empty() &&
                            mentions('\n' + code.text, "\ndef ") && !code.text.starts_with(' ');
  if (starts_again) source += trim(source).ends_with(':') ? "\n    pass\n" : "\n";
  if (starts_again && mentions(code.text, "from __future__")) source.clear();  // nothing may come before that
  request["source"] = source + code.text;
  request.erase("prompt");
  request.erase("notes");
  return request;
}

Result<std::optional<std::string>> task_id_of(const Row& row) {
  constexpr std::string_view mbpp = "mbpp/";
  constexpr auto keys = names("task_id", "question_id", "problem_id", "id", "name");
  if (!row.contains("task_id")) TRY(check_spelling(row, names("task_id")));
  const auto* key = std::ranges::find_if(keys, [&](std::string_view each) { return row.contains(each); });
  if (key == keys.end()) return std::nullopt;
  const Json& given = row.at(*key);
  if (!is_text(given) && !is_integer(given)) return invalid("{}: expected a string or an integer", *key);
  const std::string id = is_text(given) ? std::string(given.get_string()) : literal(given);
  return lowercase(id).starts_with(mbpp) ? id.substr(mbpp.size()) : id;
}

}  // namespace stockade::score
