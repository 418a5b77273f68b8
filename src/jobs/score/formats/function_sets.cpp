// Data sets whose tests are Python code, or calls that are compared with a reference's.
#include "formats/document.h"
#include "jobs/score/formats/python_text.h"
#include "jobs/score/formats/rows.h"

namespace stockade::score {
namespace {

Template tests_request(const Words& names, std::string_view setup, const Words& tests) {
  return {
      {"language", "python"},
      {"function", json::object{{"name", names.size() == 1 ? json_text(names.front()) : json_texts(names)}}},
      {"setup", setup},
      {"tests", json_texts(tests)}};
}

void add_reference(Template& request, std::string_view source) {
  if (!trim(source).empty()) request["reference"] = source;
}

// EvalPlus gives a task a minute, and an input four times as long as the reference took.
json::object limits_of_eval_plus() { return {{"cpu_time", 60}, {"memory", "4G"}, {"output", "256M"}}; }

}  // namespace

// The tests may use helpers of the prompt. In the setup, the reference solution only makes the prompt valid
// Python, and the candidate's function replaces it.
Result<Template> read_human_eval(const json::object& row) {
  const std::string prompt = TRY(needed_text_in(row, "prompt"));
  const std::string function = TRY(needed_text_in(row, "entry_point"));
  const std::string reference = TRY(text_in(row, "canonical_solution"));
  std::string test = TRY(needed_text_in(row, "test"));
  if (!defines(prompt + '\n' + reference, function))
    return unusable(str("entry_point: the prompt does not define '{}'", function));
  if (defines(test, "check") || defines(prompt, "check")) test += str("\ncheck({})", function);

  Template request =
      tests_request({function}, prompt + (reference.empty() ? "\n    pass" : reference), {test});
  request["prompt"] = prompt;
  if (mentions(test, "def assertion(out, exp, atol)")) request["limits"] = limits_of_eval_plus();
  if (!reference.empty()) add_reference(request, prompt + reference);
  return request;
}

// The asserts are one test, as its authors ran them. One edition of MBPP+ has its extra tests beside them.
Result<Template> read_mbpp(const json::object& row) {
  const std::string reference = TRY(needed_text_in(row, "code"));
  Words tests{str("{}\n{}", TRY(text_in(row, "test_setup_code")), TRY(needed_text_in(row, "test_list")))};
  if (has(row, "test")) tests.push_back(TRY(needed_text_in(row, "test")));
  Template request = tests_request(TRY(tested_functions(reference, TRY(Fields(row).words("test_list")))),
                                   str("{}\n{}", TRY(text_in(row, "test_imports")), reference), tests);
  if (has(row, "test")) request["limits"] = limits_of_eval_plus();
  add_reference(request, reference);
  return request;
}

Result<Template> read_eval_plus(const json::object& row) {
  const std::string function = TRY(needed_text_in(row, "entry_point"));
  const std::string prompt = TRY(needed_text_in(row, "prompt"));
  const std::string reference = prompt + TRY(needed_text_in(row, "canonical_solution"));
  const double tolerance = TRY(Fields(row).amount("atol")).value_or(0);
  const uint64_t mbpp_task = lowercase(text_at(row, "task_id")).starts_with("mbpp/")
                                 ? to_number(text_at(row, "task_id").substr(5)).value_or(0)
                                 : 0;
  Words tests;
  for (const char* key : {"base_input", "plus_input"}) {
    const Json inputs = TRY(structure_in(row, key));
    if (inputs.is_null()) return invalid("{}: it is missing", key);
    if (items_of(inputs, "").empty()) continue;
    tests.push_back(str(
        "from stockade_datasets import assert_as_in_evalplus\n"
        "assert_as_in_evalplus({0}, '{0}', {1}, {2}, {3}, {4})",
        function, mbpp_task, tolerance, literal(json_text(reference)), literal(json_text(literal(inputs)))));
  }
  if (tests.empty()) return unusable("it has no inputs");

  Template request = tests_request({function}, "", tests);
  request["prompt"] = prompt;
  request["limits"] = limits_of_eval_plus();
  add_reference(request, reference);
  return request;
}

// Its prompt is only imports and helpers, which both sides have.
Result<Template> read_leetcode(const json::object& row) {
  const std::string prompt = TRY(needed_text_in(row, "prompt"));
  const std::string function = TRY(needed_text_in(row, "entry_point"));
  Template request =
      tests_request({function}, prompt, {str("{}\ncheck({})", TRY(needed_text_in(row, "test")), function)});
  request["prelude"] = prompt;
  request["limits"] = {{"memory", "4G"}};
  add_reference(request, TRY(text_in(row, "completion")));
  return request;
}

Result<Template> read_big_code_bench(const json::object& row) {
  const std::string start = TRY(text_in(row, "code_prompt"));
  const std::string prompt = has(row, "complete_prompt") ? TRY(text_in(row, "complete_prompt")) : start;
  Template request = tests_request({"*"}, "", {TRY(needed_text_in(row, "test"))});
  request["prompt"] = prompt;
  request["notes"] = start;
  request["tests_box"] = "shared";
  request["limits"] = {{"cpu_time", 240}, {"wall_time", 240}, {"memory", "4G"}, {"processes", 512}};
  if (has(row, "canonical_solution"))
    add_reference(request, prompt + TRY(text_in(row, "canonical_solution")));
  return request;
}

// Its harness gives a whole program the prompt's imports, which models often leave out.
void adapt_big_code_bench(Template& /*request*/, const Json& notes, SampleCode& code) {
  const std::string start = text_of(notes, "");
  if (code.is_whole && !start.empty() && !mentions(code.text, "from __future__"))
    code.text.insert(0, start + "\n    pass\n");
}

Result<Template> read_test_code(const json::object& row) {
  const auto keys = names("test_code", "pytest", "functional", "test");
  const auto* key = std::ranges::find_if(keys, [&](std::string_view each) { return has(row, each); });
  const Words tests{TRY(needed_text_in(row, key != keys.end() ? *key : "test"))};
  const std::string reference = TRY(text_in(row, "solution"));
  Words tested = tested_builtins(reference, tests);
  tested.insert(tested.begin(), "*");
  Template request = tests_request(tested, "", tests);
  add_reference(request, reference);
  return request;
}

Result<Template> read_asserts(const json::object& row) {
  const char* key = has(row, "assert_case") ? "assert_case" : "test_cases";
  const bool is_json = trim(text_at(row, key)).starts_with('[');
  const Words entries = TRY(is_json ? texts_of(TRY(structure_in(row, key)), true) : Fields(row).words(key));

  // An entry that checks nothing, such as an import, prepares the ones after it.
  Words tests;
  std::string preparation;
  for (const std::string& entry : entries) {
    if (mentions(entry, "assert") || mentions(entry, "raise") || &entry == &entries.back()) {
      if (!trim(entry).empty()) tests.push_back(preparation + entry);
    } else {
      preparation += entry + '\n';
    }
  }
  if (tests.empty()) return unusable("it has no tests");
  Words names = TRY(Fields(row).words("fn_name"));
  // It may be a method that the tests reach through Solution.
  std::erase_if(names,
                [&](const std::string& name) { return name.empty() || mentions(tests.front(), '.' + name); });
  if (names.empty()) names = tested_builtins("", tests);
  names.emplace_back("*");
  return tests_request(names, "", tests);
}

}  // namespace stockade::score
