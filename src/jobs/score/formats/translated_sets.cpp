// HumanEval and MBPP in other languages. A prompt, a completion and the tests are joined into one program.
#include <boost/algorithm/string/replace.hpp>

#include "embedded/jobs_score_formats.h"
#include "formats/document.h"
#include "jobs/score/formats/rows.h"

namespace stockade::score {
namespace {

const Json& joining_rules() {
  static const Json rules = parse_document(embedded::translated_toml).value_or(Document());
  return rules;
}

Result<std::string> profile_for(std::string_view language) {
  for (const auto& entry : joining_rules().get_object()) {
    if (contains(items_of(entry.value(), "/names"), Json(language))) return std::string(entry.key());
  }
  return fail(ErrorKind::unsupported, "language: tests in '{}' cannot be seen to run to their end",
              language.substr(0, 50));
}

void replace_all(std::string& text, const Json& replacements) {
  if (!replacements.is_object()) return;
  for (const auto& [key, value] : replacements.get_object()) {
    const std::string_view old = key;
    boost::replace_all(text, old, text_of(value, ""));
  }
}

Result<Template> joined_request(std::string_view language, const std::string& prompt, std::string tests) {
  const std::string profile = TRY(profile_for(language));
  const Json& rules = part_of(joining_rules(), "/" + profile);
  replace_all(tests, part_of(rules, "/replace"));
  tests = text_of(rules, "/before") + tests + text_of(rules, "/after");
  if (!mentions(tests, judge::token_placeholder)) return unusable("its tests have no main function");
  Template request{{"language", profile},
                   {"tests", json::array(1, Json(tests))},
                   {"tests_box", "shared"},
                   {"prompt", prompt},
                   {"limits", {{"cpu_time", 15}, {"memory", "4G"}}}};
  if (const std::string library = text_of(rules, "/library/0");
      !library.empty() && mentions(prompt + tests, library))
    request["setup"] = text_of(rules, "/library/1");
  return request;
}

// The last function of the prompt is the one to be written.
Result<Template> python_request(const std::string& prompt, std::string_view rest, const std::string& tests) {
  const std::string_view last =
      std::string_view(prompt).substr(std::min(('\n' + prompt).rfind("\ndef "), prompt.size()));
  if (!last.starts_with("def ")) return unusable("its prompt defines no function");
  return Template{{"language", "python"},
                  {"function", {{"name", trim(last.substr(4, last.find('(') - 4))}}},
                  {"setup", str("{}{}", prompt, rest.empty() ? "\n    pass" : rest)},
                  {"tests", json::array(1, Json(tests))},
                  {"prompt", prompt}};
}

// What HumanEval-X's harness puts before a sample.
constexpr std::string_view python_imports =
    "import math, re, sys, copy, datetime, itertools, collections, heapq, statistics, functools, hashlib, "
    "string\n"
    "from typing import *\nfrom collections import *\n";
constexpr auto cpp_headers = names("stdlib.h", "algorithm", "math.h", "stdio.h", "vector", "string",
                                   "climits", "cstring", "iostream", "assert.h");
constexpr auto go_packages = names("math", "strings", "fmt", "strconv", "time", "bytes", "regexp", "sort",
                                   "math/rand", "crypto/md5", "testing");

// Go refuses a package that is imported and not used.
std::string go_imports_for(std::string_view code, std::string_view heading) {
  std::string imports;
  for (const std::string_view package : go_packages) {
    const std::string quoted = str("\"{}\"", package);
    if (mentions(code, str("{}.", package.substr(package.rfind('/') + 1))) && !mentions(heading, quoted))
      imports += str("import {}\n", quoted);
  }
  return imports;
}

// The last line of the prompt, up to its parameters.
std::string_view signature_in(std::string_view prompt) {
  const std::string_view line = trim(trim(prompt).substr(trim(prompt).rfind('\n') + 1));
  return line.substr(0, line.find('(') + 1);
}

// The functions that `code` defines at the start of a line, in one of the `forms`, such as "sub {name}".
Words functions_defined(std::string_view code, const Json& forms) {
  constexpr std::string_view mark = "{name}";
  const auto is_in_name = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  Words names;
  for (const std::string_view line : split(code, '\n')) {
    for (const Json& each : forms.get_array()) {
      const std::string_view form = each.get_string();
      const size_t start = form.find(mark);
      if (!line.starts_with(form.substr(0, start))) continue;
      const std::string_view rest = line.substr(start);
      const std::string name(rest.begin(), std::ranges::find_if_not(rest, is_in_name));
      if (!name.empty() && rest.substr(name.size()).starts_with(form.substr(start + mark.size())))
        names.push_back(name);
    }
  }
  return names;
}

// A method of that name, whatever its types.
bool declares_method(std::string_view code, std::string_view signature) {
  const std::string name = str(" {}", signature.substr(signature.rfind(' ') + 1));
  return std::ranges::any_of(split(code, '\n'), [&](std::string_view line) {
    const std::string_view before = line.substr(0, line.find(name));
    return mentions(line, name) && mentions(before, "static ") && !mentions(before, '=') &&
           !mentions(before, '{');
  });
}

std::string lines_starting(std::string_view text, std::string_view start, bool wanted = true) {
  std::string kept;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(start) == wanted) kept.append(line) += '\n';
  }
  return kept;
}

// A whole program, from a function that needs the prompt's imports and class.
std::string in_frame_of(std::string_view prompt, const std::string& function, std::string_view imports) {
  const std::string_view head = prompt.substr(0, prompt.rfind(signature_in(prompt)));
  if (imports.empty()) return str("{}{}", head, function);
  return str("{}{}{}}}\n", lines_starting(function, imports), head, lines_starting(function, imports, false));
}

}  // namespace

Result<Template> read_multipl_e(const json::object& row) {
  const std::string language = TRY(needed_text_in(row, "language"));
  const std::string prompt = TRY(needed_text_in(row, "prompt"));
  const std::string tests = TRY(needed_text_in(row, "tests"));
  if (language == "py" || language == "python") return python_request(prompt, "", tests);
  Template request = TRY(joined_request(language, prompt, '\n' + tests));
  request["notes"] = {{"tests_close_it", trim(tests).starts_with('}')}};
  return request;
}

Result<Template> read_human_eval_x(const json::object& row) {
  const std::string id = lowercase(TRY(needed_text_in(row, "task_id")));
  const std::string language = id.substr(0, id.find('/'));
  std::string prompt = TRY(needed_text_in(row, "prompt"));
  const std::string solution = TRY(text_in(row, "canonical_solution"));
  const std::string tests = TRY(needed_text_in(row, "test"));
  if (language == "rust")
    return fail(ErrorKind::unsupported,
                "HumanEval-X in Rust needs Cargo and three crates, which a box does not have");

  std::string heading;
  if (language == "go") {
    if (const std::string imports = TRY(text_in(row, "import")); mentions(prompt, imports))
      prompt.erase(prompt.find(imports), imports.size());
    heading = TRY(text_in(row, "test_setup")) + '\n';
  }
  Template request = TRY(language == "python" ? python_request(prompt, solution, tests)
                                              : joined_request(language, prompt, '\n' + tests));
  if (language == "python") {
    request["prelude"] = python_imports;
    request["setup"] = str("{}{}", python_imports, text_at(request, "setup"));
  } else if (language == "cpp") {
    request["prelude"] = str("#include <{}>\n", join(cpp_headers, ">\n#include <"));
  } else if (language == "go") {
    request["notes"] = {{"heading", heading}};
    heading += go_imports_for(prompt + solution, heading);
  }
  if (!solution.empty()) request["reference"] = heading + prompt + solution;
  return request;
}

bool restates_function(const Template& request, std::string_view code) {
  const std::string_view prompt = text_at(request, "prompt");
  const Json& rules = part_of(joining_rules(), str("/{}", text_at(request, "language")));
  if (const Json& forms = part_of(rules, "/definitions"); forms.is_array()) {
    const Words asked = functions_defined(prompt, forms);
    return !asked.empty() && contains(functions_defined(code, forms), asked.back());
  }
  const std::string_view signature = signature_in(prompt);
  if (part_of(rules, "/any_case") == true) return mentions(lowercase(code), lowercase(signature));
  return mentions(code, signature) ||
         (is_text(part_of(rules, "/class_imports")) && declares_method(code, signature));
}

void adapt_translated(Template& request, const Json& notes, SampleCode& code) {
  const std::string language(text_at(request, "language"));
  const std::string prompt(text_at(request, "prompt"));
  if (language == "python") return;
  const Json& rules = part_of(joining_rules(), "/" + language);
  const std::string imports = text_of(rules, "/class_imports");
  code.is_whole = code.is_whole || restates_function(request, code.text);
  if (code.is_whole && !mentions(code.text, text_of(rules, "/frame")))
    code.text = in_frame_of(prompt, code.text, imports);
  if (code.is_whole && !imports.empty()) code.text.insert(0, lines_starting(prompt, imports));
  if (const std::string heading = text_of(notes, "/heading");
      !heading.empty() && !mentions(code.text, "package ")) {
    const std::string rest = code.is_whole ? code.text : prompt + code.text;
    code = {heading + go_imports_for(code.text, heading + rest) + rest, true};
  }
  if (!code.is_whole) return;

  replace_all(code.text, part_of(rules, "/clashes"));
  if (language == "haskell") code.text = lines_starting(code.text, "module ", false);  // it must be Main
  json::string& tests = request["tests"].at(0).get_string();
  if (const size_t package = ('\n' + code.text).find("\npackage ");
      language == "go_test" && package != std::string::npos)
    code.text.insert(std::min(code.text.find('\n', package), code.text.size() - 1) + 1,
                     go_imports_for(tests, code.text));
  if (part_of(notes, "/tests_close_it") != true) return;
  tests.erase(tests.find('}', text_of(rules, "/before").size()), 1);
  // The tests go into the function's class. Unless that can be opened again, it must be the last.
  if (const std::string partial = text_of(rules, "/partial");
      !partial.empty() && mentions(code.text, partial)) {
    tests.insert(0, partial + " {");
  } else if (!imports.empty() && mentions(code.text, '}')) {
    code.text.erase(code.text.rfind('}'));
  }
}

}  // namespace stockade::score
