#include "languages/dockerfile.h"

#include <climits>
#include <map>
#include <set>

#include "base/path.h"
#include "languages/sources.h"

namespace stockade {
namespace {

// The words of each instruction, without quotes.
std::vector<Words> instructions_of(std::string_view dockerfile) {
  std::string text = normalize_text(dockerfile);
  std::ranges::replace(text, '\t', ' ');
  std::erase_if(text, [](char byte) { return byte == '"' || byte == '\''; });
  std::vector<Words> instructions;
  bool continues = false;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (!std::exchange(continues, line.ends_with('\\'))) instructions.emplace_back();
    if (continues) line.remove_suffix(1);
    for (const std::string_view word : split(line, ' ')) instructions.back().emplace_back(word);
  }
  return instructions;
}

using Variables = std::map<std::string, std::string, std::less<>>;

// Each variable can repeat another, so a small file could otherwise take much memory.
constexpr size_t longest_word = 512;

std::string_view name_at(std::string_view text) {
  const auto is_in_name = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  return {text.begin(), std::ranges::find_if_not(text, is_in_name)};
}

// The size of the reference that `text` starts with, which may have others inside its braces.
size_t size_of_reference(std::string_view text) {
  if (!text.starts_with("${")) return 1 + name_at(text.substr(1)).size();
  size_t size = 2;
  for (int open = 1; open > 0 && size < text.size(); ++size) {
    if (text[size] == '{') ++open;
    if (text[size] == '}') --open;
  }
  return size;
}

std::string with_variables(std::string_view word, const Variables& variables);

// For $NAME, ${NAME}, ${NAME:-DEFAULT} or ${NAME:+OTHER}. The colon may be missing.
std::optional<std::string> value_of_reference(std::string_view reference, const Variables& variables) {
  const bool has_braces = reference.starts_with("${") && reference.ends_with('}');
  std::string_view rest = has_braces ? reference.substr(2, reference.size() - 3) : reference.substr(1);
  const auto found = variables.find(name_at(rest));
  rest.remove_prefix(name_at(rest).size());
  auto value = found == variables.end() ? std::nullopt : std::optional(found->second);
  if (rest.empty()) return value;
  const bool is_set = rest.starts_with(':') ? !value.value_or("").empty() : value.has_value();
  if (rest.starts_with(':')) rest.remove_prefix(1);
  if (rest.starts_with('-')) return is_set ? value : with_variables(rest.substr(1), variables);
  if (rest.starts_with('+')) return is_set ? with_variables(rest.substr(1), variables) : "";
  return std::nullopt;
}

// A reference whose value is not known stays as it is. A word that is too long is cut short.
std::string with_variables(std::string_view word, const Variables& variables) {
  word = word.substr(0, longest_word);
  std::string expanded;
  for (size_t at = 0; expanded.size() < longest_word && (at = word.find('$')) != std::string_view::npos;) {
    const std::string_view reference = word.substr(at, size_of_reference(word.substr(at)));
    expanded += word.substr(0, at);
    expanded += value_of_reference(reference, variables).value_or(std::string(reference));
    word.remove_prefix(at + reference.size());
  }
  return expanded.append(word).substr(0, longest_word);
}

// ENV NAME VALUE, or any number of NAME=VALUE.
void assign(Variables& variables, const Words& words) {
  if (lowercase(words[0]) == "env" && words.size() > 2 && !mentions(words[1], '=')) {
    variables[words[1]] = with_variables(words[2], variables);
    return;
  }
  for (const std::string& word : words) {
    if (const size_t equals = word.find('='); equals != std::string::npos)
      variables[word.substr(0, equals)] = with_variables(word.substr(equals + 1), variables);
  }
}

// ARG NAME, or NAME=DEFAULT. An argument of the build counts only once it is declared.
void declare(Variables& variables, const Words& words, const Words& arguments) {
  assign(variables, words);
  for (const std::string& word : std::span(words).subspan(1)) {
    const std::string name = word.substr(0, word.find('='));
    std::string& value = variables[name];
    for (const std::string& argument : arguments) {
      if (argument.starts_with(name + '=')) value = argument.substr(name.size() + 1);
    }
  }
}

}  // namespace

std::optional<std::string> dockerfile_workdir(std::string_view dockerfile) {
  std::map<std::string, std::optional<std::string>> stages;
  std::string stage;
  Variables variables;
  for (const Words& words : instructions_of(dockerfile)) {
    if (words.size() < 2) continue;
    const std::string verb = lowercase(words[0]);
    if (verb == "from") {
      const bool is_named = words.size() > 3 && lowercase(words[words.size() - 2]) == "as";
      const auto inherited = stages[lowercase(words[words.size() - (is_named ? 3 : 1)])];
      stages[stage = is_named ? lowercase(words.back()) : ""] = inherited;
    } else if (verb == "workdir") {
      const std::string path = with_variables(words[1], variables);
      stages[stage] =
          path.starts_with('$') ? path : normal_path(path_from(stages[stage].value_or("/"), path));
      if (stages[stage].value_or("").size() > PATH_MAX) break;  // no build can go on from there
    } else if (verb == "env" || verb == "arg") {
      assign(variables, words);
    }
  }
  return stages[stage];
}

Words dockerfile_bases(std::string_view dockerfile, const Words& arguments) {
  Variables variables;
  std::set<std::string> stages{"scratch"};
  std::set<std::string> seen;
  Words bases;
  const auto add = [&](const std::string& word) {
    const std::string name = with_variables(word, variables);
    if (!stages.contains(lowercase(name)) && !to_number(name) && seen.insert(name).second)
      bases.push_back(name);
  };
  for (Words& words : instructions_of(dockerfile)) {
    if (words.size() < 2) continue;
    const std::string verb = lowercase(words[0]);
    if (verb == "arg" && stages.size() == 1 && bases.empty()) declare(variables, words, arguments);
    for (const std::string& word : words) {
      constexpr std::string_view flag = "--from=";
      if (verb == "copy" && word.starts_with(flag)) add(word.substr(flag.size()));
    }
    std::erase_if(words, [](const std::string& word) { return word.starts_with("--"); });
    const bool is_named = words.size() == 4 && lowercase(words[2]) == "as";
    if (verb == "from" && (words.size() == 2 || is_named)) add(words[1]);
    if (verb == "from" && is_named) stages.insert(lowercase(words[3]));
  }
  return bases;
}

}  // namespace stockade
