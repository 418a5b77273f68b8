#include "jobs/score/formats/python_text.h"

#include <set>

namespace stockade::score {
namespace {

bool is_in_a_name(unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80; }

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

constexpr auto python_builtins = names(
    "abs", "all", "any", "ascii", "bin", "bool", "bytes", "callable", "chr", "compile", "complex", "dict",
    "dir", "divmod", "enumerate", "eval", "filter", "float", "format", "hash", "hex", "id", "int",
    "isinstance", "iter", "len", "list", "map", "max", "min", "next", "oct", "ord", "pow", "print", "range",
    "repr", "reversed", "round", "set", "slice", "sorted", "str", "sum", "tuple", "type", "zip");

// A test is likelier to use these on a result than to test them.
constexpr auto usual_in_checks =
    names("abs", "all", "any", "bool", "dict", "float", "int", "isinstance", "len", "list", "print", "range",
          "round", "set", "sorted", "str", "tuple", "type");

// Keywords, and modules that tests use.
constexpr auto never_tested = names("assert", "and", "or", "not", "in", "is", "if", "else", "def", "from",
                                    "import", "None", "True", "False", "solution", "math", "pytest");

// The size of the string or comment that `code` starts with, or else 1.
size_t size_to_skip(std::string_view code) {
  if (code.starts_with('#')) return std::min(code.find('\n'), code.size());
  if (!code.starts_with('"') && !code.starts_with('\'')) return 1;
  size_t at = 1;
  while (at < code.size() && code[at] != code.front()) at += code[at] == '\\' ? 2U : 1U;
  return std::min(at + 1, code.size());
}

// The names that the code reads and does not assign. It may find too many, but not too few.
std::set<std::string_view> free_names(std::string_view code) {
  std::set<std::string_view> read;
  std::set<std::string_view> assigned;
  for (size_t at = 0; at < code.size();) {
    const std::string_view name = name_at(code.substr(at));
    const std::string_view before = code.substr(0, at);
    at += name.empty() ? size_to_skip(code.substr(at)) : name.size();
    if (name.empty() || to_number(name.substr(0, 1)) || before.ends_with('.') || before.ends_with("def ") ||
        contains(never_tested, name))
      continue;
    const std::string_view rest = code.substr(std::min(code.find_first_not_of(' ', at), code.size()));
    (rest.starts_with('=') && !rest.starts_with("==") ? assigned : read).insert(name);
  }
  std::erase_if(read, [&](std::string_view name) { return assigned.contains(name); });
  return read;
}

}  // namespace

Words tested_builtins(std::string_view reference, const Words& tests) {
  Words tested;
  if (!trim(reference).empty()) {
    const std::string lines = str("\n{}", reference);
    for (const std::string_view name : python_builtins) {
      const auto calls_it = [&](const std::string& test) { return calls(test, name); };
      if (mentions(lines, str("\ndef {}(", name)) && std::ranges::any_of(tests, calls_it))
        tested.emplace_back(name);
    }
    return tested;
  }
  tested.assign(python_builtins.begin(), python_builtins.end());
  for (const std::string& test : tests) {
    const auto used = free_names(test);
    if (!std::ranges::all_of(used, [](std::string_view name) { return contains(python_builtins, name); }))
      return {};
    std::erase_if(tested, [&](const std::string& name) { return !used.contains(name); });
  }
  if (tested.size() > 1)
    std::erase_if(tested, [](const std::string& name) { return contains(usual_in_checks, name); });
  return tested.size() == 1 ? tested : Words();
}

bool defines(std::string_view code, std::string_view name) {
  return std::ranges::any_of(split(code, '\n'), [&](std::string_view line) {
    line = trim(line);
    const size_t whole = line.size();
    for (const std::string_view keyword : {"async ", "def ", "class "}) {
      if (line.starts_with(keyword)) line = trim(line.substr(keyword.size()));
    }
    const std::string_view rest = trim(line.substr(name_at(line).size()));
    const bool is_assigned = rest.starts_with('=') && !rest.starts_with("==");
    return name_at(line) == name && (line.size() < whole || is_assigned);
  });
}

Result<Words> tested_functions(std::string_view reference, const Words& tests) {
  Words in_some;
  std::string in_all;
  for (const std::string_view line : split(reference, '\n')) {
    if (!line.starts_with("def ")) continue;
    const std::string function(name_at(trim(line.substr(4))));
    const auto count = std::ranges::count_if(tests, [&](const auto& test) { return calls(test, function); });
    if (count > 0 && !contains(in_some, function)) in_some.push_back(function);
    if (count == std::ssize(tests)) in_all = function;
  }
  if (in_some.empty()) return invalid("test_list: it calls no function that the code defines");
  return in_all.empty() ? in_some : Words{in_all};
}

}  // namespace stockade::score
