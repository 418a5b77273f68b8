#include "jobs/score/dataset_formats.h"

#include "formats/exact_json.h"
#include "formats/fields.h"
#include "formats/outcome_json.h"

namespace stockade::score {
namespace {

Result<std::string> text_in(const json::object& problem, std::string_view key) {
  return join(TRY(Fields(problem).words(key)), "\n");
}

Result<std::string> needed_text_in(const json::object& problem, std::string_view key) {
  std::string text = TRY(text_in(problem, key));
  if (!trim(text).empty()) return text;
  TRY(check_spelling(problem, std::array{key}));
  return invalid("{}: it is missing", key);
}

json::object tests_request(std::string_view function, std::string_view setup, std::string_view test) {
  return {{"language", "python"},
          {"function", json::object{{"name", function}}},
          {"setup", setup},
          {"tests", json::array(1, Json(test))}};
}

// The tests may use helpers of the prompt. The reference solution only makes the prompt valid Python, and
// the candidate's function replaces it.
Result<json::object> from_human_eval(const json::object& problem) {
  const std::string prompt = TRY(needed_text_in(problem, "prompt"));
  const std::string function = TRY(needed_text_in(problem, "entry_point"));
  const std::string reference = TRY(text_in(problem, "canonical_solution"));
  json::object request = tests_request(function, prompt + (reference.empty() ? "\n    pass" : reference),
                                       str("{}\ncheck({})", TRY(needed_text_in(problem, "test")), function));
  request["prompt"] = prompt;
  return request;
}

bool is_in_a_name(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte < 0;
}

std::string_view name_at(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_in_a_name)};
}

bool calls(std::string_view test, std::string_view function) {
  for (size_t at = 0; at < test.size();) {
    const std::string_view name = name_at(test.substr(at));
    const bool is_attribute = at > 0 && test[at - 1] == '.';
    at += std::max<size_t>(name.size(), 1);
    if (name == function && !is_attribute && trim(test.substr(at)).starts_with('(')) return true;
  }
  return false;
}

bool defines(std::string_view code, std::string_view function) {
  return std::ranges::any_of(split(code, '\n'), [&](std::string_view line) {
    line = trim(line);
    const size_t whole = line.size();
    for (const std::string_view keyword : {"async ", "def ", "class "}) {
      if (line.starts_with(keyword)) line = trim(line.substr(keyword.size()));
    }
    const std::string_view rest = trim(line.substr(name_at(line).size()));
    const bool is_assigned = rest.starts_with('=') && !rest.starts_with("==");
    return name_at(line) == function && (line.size() < whole || is_assigned);
  });
}

// These have HumanEval's or MBPP's keys, but their tests are elsewhere or are run otherwise.
Result<void> refuse_lookalikes(const json::object& problem) {
  const auto refusal = [](std::string_view key, std::string_view data_set) {
    return fail(ErrorKind::unsupported,
                "{}: the problem looks like one of {}, whose tests cannot be run in full", key, data_set);
  };
  for (const char* key : {"plus_input", "base_input"}) {
    if (problem.contains(key)) return refusal(key, "HumanEval+ or MBPP+");
  }
  if (problem.contains("test_list") && problem.contains("test")) return refusal("test", "MBPP+");
  for (const char* key : {"complete_prompt", "code_prompt", "instruct_prompt"}) {
    if (problem.contains(key) && problem.contains("entry_point")) return refusal(key, "BigCodeBench");
  }
  if (!problem.contains("entry_point")) return {};
  const std::string test = TRY(text_in(problem, "test"));
  if (trim(test).empty() || defines(test, "check") || defines(TRY(text_in(problem, "prompt")), "check"))
    return {};
  return fail(ErrorKind::unsupported,
              "test: it defines no function `check`, as HumanEval's do; those of BigCodeBench cannot be run");
}

// If every test calls several functions, the last is taken, because a reference defines its helpers first.
Result<std::string> entry_point(std::string_view reference, const Words& tests) {
  std::vector<std::string_view> in_some;
  std::string_view in_all;
  for (const std::string_view line : split(reference, '\n')) {
    if (!line.starts_with("def ")) continue;
    const std::string_view function = name_at(trim(line.substr(4)));
    const auto count = std::ranges::count_if(tests, [&](const auto& test) { return calls(test, function); });
    if (count > 0) in_some.push_back(function);
    if (count == std::ssize(tests)) in_all = function;
  }
  if (in_some.empty()) return invalid("test_list: it calls no function that the code defines");
  if (in_some.size() > 1 && in_all.empty())
    return invalid("test_list: it tests several functions ({}), and only one can be the sample's",
                   join(in_some, ", "));
  return std::string(in_all.empty() ? in_some.front() : in_all);
}

// The asserts are one test, as its authors ran them.
Result<json::object> from_mbpp(const json::object& problem) {
  const std::string reference = TRY(needed_text_in(problem, "code"));
  const std::string tests = TRY(needed_text_in(problem, "test_list"));
  return tests_request(TRY(entry_point(reference, TRY(Fields(problem).words("test_list")))),
                       str("{}\n{}", TRY(text_in(problem, "test_imports")), reference),
                       str("{}\n{}", TRY(text_in(problem, "test_setup_code")), tests));
}

Result<json::object> from_judge_request(const json::object& problem) {
  TRY(check_spelling(problem, names("prompt")));
  json::object request = problem;
  request.erase("task_id");
  request.erase("source");
  request.emplace("language", "python");
  if (problem.contains("prompt")) request["prompt"] = TRY(text_in(problem, "prompt"));
  return request;
}

struct DatasetFormat {
  std::string_view name;
  std::string_view key;  // by which its problems are recognised
  Result<json::object> (*to_request)(const json::object& problem);
};

// To add a format, add a row. The first whose key a problem has is taken.
constexpr auto dataset_formats = std::to_array<DatasetFormat>({
    {"HumanEval", "entry_point", from_human_eval},
    {"MBPP", "test_list", from_mbpp},
    {"a judge request", "cases", from_judge_request},
    {"a judge request", "tests", from_judge_request},
});

}  // namespace

Result<json::object> request_template(const json::object& problem) {
  TRY(check_spelling(problem, names("canonical_solution", "test_imports", "test_setup_code")));
  TRY(refuse_lookalikes(problem));
  for (const DatasetFormat& format : dataset_formats) {
    if (problem.contains(format.key)) return format.to_request(problem);
  }

  // A data set's own "test" is no misspelling of "tests".
  const bool is_from_data_set = problem.contains("prompt") || problem.contains("code");
  Words known;
  for (const DatasetFormat& format : dataset_formats) {
    if (!is_from_data_set || format.to_request != from_judge_request)
      TRY(check_spelling(problem, std::array{format.key}));
    known.push_back(str("{} ({})", format.name, format.key));
  }
  return invalid("it is no problem of a known format: {}", join(known, ", "));
}

std::optional<Error> flaw_of(const json::object& problem) {
  const auto text = [&](std::string_view key) { return text_in(problem, key).value_or(""); };
  const std::string function = text("entry_point");
  if (function.empty() || defines(text("prompt") + '\n' + text("canonical_solution"), function))
    return std::nullopt;
  return Error{ErrorKind::checker_failed, str("entry_point: the prompt does not define '{}'", function),
               "Fix the problem, and score it again."};
}

Result<std::string> task_id_of(const json::object& line) {
  constexpr std::string_view mbpp = "mbpp/";
  const Json* given = line.if_contains("task_id");
  if (given == nullptr) TRY(check_spelling(line, names("task_id")));
  if (given == nullptr || !(is_text(*given) || is_integer(*given)))
    return invalid("task_id: expected a string or an integer");
  const std::string id(is_text(*given) ? std::string(given->get_string()) : trim(to_line(*given)));
  return lowercase(id).starts_with(mbpp) ? id.substr(mbpp.size()) : id;
}

}  // namespace stockade::score
