// What a task's Dockerfile says about where the agent works.
#include "jobs/trial/task/reading.h"

#include "base/path.h"
#include "languages/sources.h"

namespace stockade::trial {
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

// The longest names come first, so that $APP is not taken for the start of $APP_HOME.
using Variables = std::map<std::string, std::string, std::greater<>>;

std::string with_variables(std::string word, const Variables& variables) {
  for (const auto& [name, value] : variables) {
    if (!word.starts_with('$')) break;
    for (const std::string& reference : {"${" + name + "}", "$" + name}) {
      if (word.starts_with(reference)) word.replace(0, reference.size(), value);
    }
  }
  return word;
}

// ENV NAME VALUE, or any number of NAME=VALUE.
void assign(Variables& variables, const Words& words) {
  if (lowercase(words[0]) == "env" && words.size() > 2 && !mentions(words[1], '=')) {
    variables[words[1]] = words[2];
    return;
  }
  for (const std::string& word : words) {
    if (const size_t equals = word.find('='); equals != std::string::npos)
      variables[word.substr(0, equals)] = word.substr(equals + 1);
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
    } else if (verb == "env" || verb == "arg") {
      assign(variables, words);
    }
  }
  return stages[stage];
}

}  // namespace stockade::trial
