#include "jobs/judge/request.h"

#include "formats/exact_json.h"
#include "formats/fields.h"
#include "formats/outcome_json.h"

namespace stockade::judge {
namespace {

Result<Comparison> read_comparison(const Json* value) {
  const Fields fields = TRY(Fields::of(value, names("mode", "case_sensitive", "float_absolute_tolerance",
                                                    "float_relative_tolerance", "float_tolerance")));
  const std::string mode = TRY(fields.text("mode")).value_or("tokens");
  if (mode != "tokens" && mode != "exact")
    return with_context<Comparison>("mode", unknown("mode", mode, names("tokens", "exact")));
  const auto both = TRY(fields.amount("float_tolerance"));
  const auto absolute = TRY(fields.amount("float_absolute_tolerance"));
  const auto relative = TRY(fields.amount("float_relative_tolerance"));
  return Comparison{mode == "exact", TRY(fields.flag("case_sensitive")).value_or(true),
                    absolute ? absolute : both, relative ? relative : both};
}

Result<Signature> read_signature(const Json* value) {
  const Fields fields = TRY(Fields::of(value, names("name", "params", "returns")));
  Signature signature{.name = TRY(fields.needed_text("name"))};
  const auto is_letter = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte > 0x7F;
  };
  if (signature.name.empty() || !std::ranges::all_of(signature.name, is_letter) ||
      to_number(signature.name.substr(0, 1)))
    return invalid("name: '{}' is not the name of a function", signature.name);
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
  if (fields.has("function"))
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

Result<void> read_tests(const Fields& fields, const Language& language, Problem& problem) {
  if (language.dialect != Dialect::python)
    return fail(ErrorKind::unsupported, "tests: they are for Python, not {}", language.title);
  for (const char* key : {"cases", "checker", "interactor", "compare"}) {
    if (fields.has(key)) return invalid("{}: it cannot go with tests", key);
  }
  const auto* calls = problem.as<FunctionCalls>();
  if (!calls) return invalid("function: tests need the name of the function that they call");
  if (calls->signature.params || calls->signature.returns)
    return invalid("function: with tests, it has only a name");
  problem.kind = PythonTests{calls->signature.name, normalize_text(TRY(fields.text("setup")).value_or(""))};
  TRY(fields.each("tests", [&](const Json& test) -> Result<void> {
    if (!is_text(test) || trim(test.get_string()).empty()) return invalid("expected Python code");
    problem.add(problem.root,
                {str("{}", problem.cases.size() + 1), CaseData::of_text(normalize_text(test.get_string()))});
    return {};
  }));
  if (problem.cases.empty()) return invalid("tests: expected a list of at least one");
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

Result<Request> read_request(const Json& request, const Catalog& catalog) {
  const Fields fields =
      TRY(Fields::of(&request, names("language", "source", "prelude", "limits", "cases", "function", "setup",
                                     "tests", "checker", "interactor", "compare", "stop_on_failure")));
  const Language* language = TRY(language_in(fields, catalog));
  Request read{.submission = {.language = language,
                              .files = {{language->source, TRY(fields.needed_text("source"))}},
                              .prelude = TRY(fields.text("prelude")).value_or("")},
               .stop_on_failure = TRY(fields.flag("stop_on_failure")).value_or(false)};
  Problem& problem = read.problem;
  TRY(read_problem(fields, catalog, problem));
  if (fields.has("tests")) {
    TRY(read_tests(fields, *language, problem));
    return read;
  }
  if (fields.has("setup")) return invalid("setup: it goes only with tests");
  const Comparison comparison = TRY(with_context("compare", read_comparison(fields["compare"])));
  for (Case& each : cases_named_in(request)) {
    const size_t number = problem.cases.size();
    each.comparison = comparison;
    TRY(with_context(str("cases[{}]", number), read_case(fields["cases"]->at(number), problem, each)));
    problem.add(problem.root, std::move(each));
  }
  if (problem.cases.empty()) return invalid("cases: expected a list of at least one");
  return read;
}

}  // namespace stockade::judge
