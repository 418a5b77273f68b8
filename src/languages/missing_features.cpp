#include "languages/missing_features.h"

#include <regex.h>

#include "formats/encoding.h"

namespace stockade {
namespace {

constexpr size_t longest_searched_line = 1000;

bool has_unmatched_brace(std::string_view text) {
  return std::ranges::count(text, '{') != std::ranges::count(text, '}');
}

// For an error such as "./main.cs(3,7): ...": " in: " and that line, after " outside braces" if it is.
std::string place_named_in(std::string_view error, const Sources& sources) {
  if (error.starts_with("./")) error.remove_prefix(2);
  for (const File& file : sources.files) {
    if (!error.starts_with(file.name + '(')) continue;
    const std::string_view place = error.substr(file.name.size() + 1);
    uint64_t number = to_number(place.substr(0, place.find(','))).value_or(0);
    if (file.name == sources.shifted_file) number += sources.shift;
    std::string_view text = file.content;
    if (const size_t reset = text.find(line_reset); reset != std::string_view::npos)
      text.remove_prefix(reset + line_reset.size());
    for (; number > 1 && !text.empty(); --number)
      text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    return str("{} in: {}", has_unmatched_brace(text) ? "" : " outside braces",
               text.substr(0, std::min(text.find('\n'), longest_searched_line)));
  }
  return " in: ";
}

Result<bool> has_match(const std::string& text, const std::string& pattern) {
  regex_t compiled{};
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    return invalid("'{}' is not an extended regular expression", pattern);
  const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

}  // namespace

Result<void> check_compiler_knows(const Sources& sources, const Outcome& compiler) {
  const Language& language = *sources.language;
  const std::string output = compiler.standard_error.value_or("") + compiler.standard_output.value_or("");
  const auto lines = split(output, '\n');
  const auto first = std::ranges::find_if(lines, [](auto line) { return mentions(line, ": error"); });
  // No newer compiler would take a source that lacks a brace.
  if (first == lines.end() || std::ranges::any_of(sources.files, has_unmatched_brace, &File::content))
    return {};
  const std::string_view error = first->substr(0, longest_searched_line);
  const std::string text = std::string(error) + place_named_in(error, sources);
  for (const auto& [feature, pattern] : language.missing_features) {
    if (!TRY(with_context(str("languages.{}.missing_features", language.name), has_match(text, pattern))))
      continue;
    return fail(ErrorKind::unsupported,
                "this compiler of {} does not know {}, so the source may be right: {}", language.title,
                feature, printable(error))
        .advise(
            "In the configuration, give languages.{} a newer compiler, or set its missing_features = {{}}.",
            language.name);
  }
  return {};
}

}  // namespace stockade
