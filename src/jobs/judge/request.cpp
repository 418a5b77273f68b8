#include "jobs/judge/request.h"

#include "formats/exact_json.h"
#include "formats/fields.h"
#include "formats/outcome_json.h"
#include "jobs/judge/output_limit.h"

namespace stockade::judge {
namespace {

Result<Comparison> read_comparison(const Json* value) {
  const Fields fields =
      TRY(Fields::of(value, names("mode", "case_sensitive", "float_absolute_tolerance",
                                  "float_relative_tolerance", "float_tolerance", "ignore_spacing")));
  const std::string mode = TRY(fields.text("mode")).value_or("tokens");
  constexpr auto modes = names("tokens", "exact", "lines");
  if (!contains(modes, mode)) return with_context<Comparison>("mode", unknown("mode", mode, modes));
  if (fields.has("ignore_spacing") && mode != "lines")
    return invalid("ignore_spacing: it goes only with the mode lines");
  const auto both = TRY(fields.amount("float_tolerance"));
  const auto absolute = TRY(fields.amount("float_absolute_tolerance"));
  const auto relative = TRY(fields.amount("float_relative_tolerance"));
  return Comparison{mode == "exact",
                    TRY(fields.flag("case_sensitive")).value_or(true),
                    absolute ? absolute : both,
                    relative ? relative : both,
                    mode == "lines",
                    TRY(fields.flag("ignore_spacing")).value_or(false)};
}

Result<void> check_function_name(const std::string& name) {
  const auto is_letter = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte > 0x7F;
  };
  if (name.empty() || !std::ranges::all_of(name, is_letter) || to_number(name.substr(0, 1)))
    return invalid("name: '{}' is not the name of a function", name);
  return {};
}

Result<Signature> read_signature(const Json* value) {
  const Fields fields = TRY(Fields::of(value, names("name", "params", "returns")));
  Signature signature{.name = TRY(fields.needed_text("name"))};
  TRY(check_function_name(signature.name));
  if (const auto returns = TRY(fields.text("returns")))
    signature.returns = TRY(with_context("returns", ValueType::parse(*returns)));
  if (const auto params = TRY(fields.list("params"))) {
    std::vector<ValueType>& types = signature.params.emplace();
    for (const std::string& param : *params) {
      types.push_back(TRY(with_context("params", ValueType::parse(param))));
      if (types.back().element == Element::nothing) return invalid("params: a parameter cannot be void");
    }
  }
  if (signature.works_in_place() && (!signature.params || signature.params->empty()))
    return invalid("returns: a void function is judged by its first argument, so it needs params");
  return signature;
}

Result<Json> typed(const Json& value, const std::optional<ValueType>& type) {
  if (!type) return value;
  Json canonical = type->canonical(value);
  TRY(type->check(canonical));
  return canonical;
}

Result<json::array> read_arguments(const Json* given, const Signature& signature) {
  if (given == nullptr || !given->is_array()) return invalid("expected a list");
  json::array arguments = given->get_array();
  if (!signature.params) return arguments;
  if (arguments.size() != signature.params->size())
    return invalid("there are {}, but the function has {} params", arguments.size(),
                   signature.params->size());
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = TRY(typed(arguments[i], (*signature.params)[i]));
  return arguments;
}

Result<void> read_case(const Json& value, const Problem& problem, Case& into) {
  const auto* calls = problem.as<FunctionCalls>();
  const Fields fields = TRY(Fields::of(&value, names("name", calls ? "args" : "stdin", "expected")));
  TRY(fields.text("name"));
  const Json* expected = value.is_object() ? value.get_object().if_contains("expected") : nullptr;
  if (!problem.checker && (expected == nullptr || (expected->is_null() && !calls)))
    return invalid("expected: it is missing");
  if (calls) {
    into.input = CaseData::of_text(
        to_line(TRY(with_context("args", read_arguments(fields["args"], calls->signature)))));
    // A checker may want anything in place of an answer.
    const auto type = problem.checker ? std::nullopt : calls->signature.result_type();
    if (expected != nullptr)
      into.answer = CaseData::of_text(to_line(TRY(with_context("expected", typed(*expected, type)))));
    return {};
  }
  for (const auto& [key, data] : {std::pair("stdin", &into.input), {"expected", &into.answer}}) {
    std::string text = TRY(fields.text(key)).value_or("");
    *data = CaseData::of_text(into.comparison.exact_spacing ? std::move(text)
                                                            : without_returns(decode_text(text)));
  }
  return {};
}

Result<const Language*> language_in(const Fields& fields, const Catalog& catalog) {
  return with_context("language", catalog.named(TRY(fields.needed_text("language"))));
}

Result<void> read_checker(const Json* value, const Catalog& catalog, Problem& problem) {
  const Fields fields = TRY(Fields::of(value, names("language", "source", "limits")));
  const Language* language = TRY(language_in(fields, catalog));
  if (const Json* limits = fields["limits"])
    problem.checker_limits = TRY(with_context("limits", read_limits(*limits)));
  return choose_entry(problem.checker.emplace(
      normalize_sources(*language, {{language->source, TRY(fields.needed_text("source"))}})));
}

Result<void> read_problem(const Fields& fields, const Catalog& catalog, Problem& problem) {
  if (const Json* limits = fields["limits"])
    problem.limits = TRY(with_context("limits", read_limits(*limits)));
  problem.references = TRY(fields.words("reference"));
  if (fields.has("function") && !fields.has("tests"))
    problem.kind = FunctionCalls{TRY(with_context("function", read_signature(fields["function"])))};
  if (fields.has("interactor")) {
    if (fields.has("function") || fields.has("checker"))
      return invalid("interactor: it cannot go with a checker or a function");
    problem.kind = Interactive{};
  }
  for (const char* role : {"checker", "interactor"}) {
    if (fields.has(role)) TRY(with_context(role, read_checker(fields[role], catalog, problem)));
  }
  return {};
}

// The tests make `Solution().f` for themselves, from the class.
Result<Words> read_tested_names(const Json* value) {
  if (value == nullptr) return Words{"*"};
  const Fields fields = TRY(Fields::of(value, names("name", "params", "returns")));
  if (fields.has("params") || fields.has("returns")) return invalid("with tests, it has only a name");
  Words tested = TRY(fields.words("name"));
  if (tested.empty()) return invalid("name: it is missing");
  for (std::string& name : tested) {
    name = name.substr(0, name.find("()."));
    if (name != "*") TRY(check_function_name(name));
  }
  return tested;
}

Result<ProblemKind> read_kind_of_tests(const Fields& fields, const Language& language) {
  const std::string box_name = TRY(fields.text("tests_box")).value_or("separate");
  const TestsBox box = TRY(with_context("tests_box", parse_name<TestsBox>("place for tests", box_name)));
  std::string setup = normalize_text(TRY(fields.text("setup")).value_or(""));
  if (language.dialect == Dialect::python)
    return PythonTests{TRY(with_context("function", read_tested_names(fields["function"]))), std::move(setup),
                       box};
  if (box == TestsBox::separate) {
    return fail(ErrorKind::unsupported, "tests: only Python's can have a box of their own, not those in {}",
                language.title)
        .advise("Set tests_box to shared.");
  }
  if (fields.has("function")) return invalid("function: tests in {} name it themselves", language.title);
  const Words tests = TRY(fields.words("tests"));
  if (tests.size() != 1 || !mentions(tests.front(), token_placeholder))
    return invalid("tests: in {} there must be one, which prints {} at its end", language.title,
                   token_placeholder);
  return JoinedTests{std::move(setup)};
}

Result<void> read_tests(const Fields& fields, const Language& language, Problem& problem) {
  for (const char* key : {"cases", "checker", "interactor", "compare"}) {
    if (fields.has(key)) return invalid("{}: it cannot go with tests", key);
  }
  problem.kind = TRY(read_kind_of_tests(fields, language));
  TRY(fields.each("tests", [&](const Json& test) -> Result<void> {
    if (!is_text(test) || trim(test.get_string()).empty()) return invalid("expected code");
    problem.add(problem.root,
                {str("{}", problem.cases.size() + 1), CaseData::of_text(normalize_text(test.get_string()))});
    return {};
  }));
  if (problem.cases.empty()) return invalid("tests: expected a list of at least one");
  return {};
}

Result<void> read_cases(const Json& request, const Fields& fields, Problem& problem) {
  for (const char* key : {"setup", "tests_box"}) {
    if (fields.has(key)) return invalid("{}: it goes only with tests", key);
  }
  const Comparison comparison = TRY(with_context("compare", read_comparison(fields["compare"])));
  for (Case& each : cases_named_in(request)) {
    const size_t number = problem.cases.size();
    each.comparison = comparison;
    TRY(with_context(str("cases[{}]", number), read_case(fields["cases"]->at(number), problem, each)));
    problem.add(problem.root, std::move(each));
  }
  if (problem.cases.empty()) return invalid("cases: expected a list of at least one");
  return {};
}

}  // namespace

std::vector<Case> cases_named_in(const Json& request) {
  std::vector<Case> cases;
  const bool has_cases = request.is_object() && request.get_object().contains("cases");
  for (const Json& each : items_of(request, has_cases ? "/cases" : "/tests")) {
    const bool has_name = is_text(part_of(each, "/name"));
    cases.push_back({.name = has_name ? text_of(each, "/name") : str("{}", cases.size() + 1)});
  }
  return cases;
}

Result<Request> read_request(const Json& request, const Catalog& catalog, Bytes output_ceiling) {
  const Fields fields = TRY(Fields::of(
      &request, names("language", "source", "prelude", "limits", "cases", "function", "setup", "tests",
                      "checker", "interactor", "compare", "stop_on_failure", "tests_box", "reference")));
  const Language* language = TRY(language_in(fields, catalog));
  Request read{.submission = {.language = language,
                              .files = {{language->source, TRY(fields.needed_text("source"))}},
                              .prelude = TRY(fields.text("prelude")).value_or("")},
               .stop_on_failure = TRY(fields.flag("stop_on_failure")).value_or(false)};
  Problem& problem = read.problem;
  TRY(read_problem(fields, catalog, problem));
  if (fields.has("tests")) {
    TRY(read_tests(fields, *language, problem));
  } else {
    TRY(read_cases(request, fields, problem));
  }
  TRY(choose_output_limit(problem, Limits().output, output_ceiling));
  return read;
}

}  // namespace stockade::judge
