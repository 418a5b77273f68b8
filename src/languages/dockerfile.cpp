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
constexpr size_t longest_expansion = 512;

// Expands $NAME, ${NAME} and ${NAME:-DEFAULT}. Any other reference stays as it is.
std::string with_variables(std::string_view word, const Variables& variables) {
  std::string expanded;
  for (size_t at = 0;
       expanded.size() < longest_expansion && (at = word.find('$')) != std::string_view::npos;) {
    expanded += word.substr(0, at);
    word.remove_prefix(at);
    const bool has_braces = word.starts_with("${");
    const std::string_view rest = word.substr(has_braces ? 2 : 1);
    const std::string_view name(rest.begin(), std::ranges::find_if(rest, [](unsigned char byte) {
                                  return std::isalnum(byte) == 0 && byte != '_';
                                }));
    const size_t size = has_braces ? std::min(word.find('}'), word.size() - 1) + 1 : name.size() + 1;
    const std::string_view modifier = has_braces ? word.substr(0, size).substr(2 + name.size()) : "}";
    const auto found = variables.find(name);
    const bool has_default = modifier.starts_with(":-") && modifier.ends_with('}');
    if (has_default && (found == variables.end() || found->second.empty())) {
      expanded += modifier.substr(2, modifier.size() - 3);
    } else if (found != variables.end() && found->second.size() < longest_expansion &&
               (has_default || modifier == "}")) {
      expanded += found->second;
    } else {
      expanded += word.substr(0, size);
    }
    word.remove_prefix(size);
  }
  return expanded.append(word);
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
      if (stages[stage]->size() > PATH_MAX) break;  // no build can go on from there
    } else if (verb == "env" || verb == "arg") {
      assign(variables, words);
    }
  }
  return stages[stage];
}

Words dockerfile_bases(std::string_view dockerfile, const Words& arguments) {
  Variables variables;
  if (!arguments.empty()) assign(variables, arguments);
  const Variables given = variables;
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
    if (verb == "arg" && stages.size() == 1 && bases.empty()) {
      std::erase_if(words, [&](const std::string& word) {
        return mentions(word, '=') && given.contains(word.substr(0, word.find('=')));
      });
      assign(variables, words);
    }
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
