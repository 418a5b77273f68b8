#include "cli/commands.h"
#include "cli/judging.h"
#include "cli/terminal.h"
#include "json/outcome_json.h"
#include "languages/compiler.h"

namespace stockade {
namespace {

namespace json = boost::json;

constexpr std::array languages_flags{json_flag, policy_flag, config_flag, help_flag};

json::array texts_json(const Words& words) {
  json::array texts;
  for (const std::string& word : words) texts.push_back(json_text(word));
  return texts;
}

json::object language_json(const Language& language, const Result<std::string>& version) {
  return {{"name", json_text(language.name)},
          {"title", json_text(language.title)},
          {"installed", version.has_value()},
          {"version", version ? json_text(*version) : nullptr},
          {"reason", version ? nullptr : json_text(version.error().describe())},
          {"aliases", texts_json(language.aliases)},
          {"extensions", texts_json(language.extensions)},
          {"function_calls", language.dialect != Dialect::none}};
}

Result<void> survey_languages(const Flags& flags, json::array& found) {
  Progress progress;
  const Judging judging = TRY(prepare_judging(flags, progress));
  if (!flags.operands.empty())
    return invalid("languages takes no argument, but got '{}'", flags.operands.front());
  for (const Language& language : judging.catalog.all()) {
    const auto version = version_of(judging.context, language);
    if (!version && version.error().kind != ErrorKind::toolchain_missing) return Failure(version.error());
    found.push_back(language_json(language, version));
    if (flags["json"]) continue;
    progress.print_line(
        str("{:<12}{:<24}{}", printable(language.name),
            language.detect ? printable(join(language.extensions, " ")) : "",
            version ? printable(*version) : progress.coloured(Colour::faint, "not installed")));
  }
  return {};
}

}  // namespace

int languages_command(Arguments arguments) {
  const Flags flags = parse_flags(arguments, with_policy_flags(languages_flags));
  if (flags["help"]) {
    print(
        "Usage: stockade languages [FLAG...]\n\nAsks each language's toolchain for its version, in a "
        "box.\n\n" +
        describe_flags(languages_flags));
    return 0;
  }
  json::array found;
  const auto surveyed = survey_languages(flags, found);
  const auto error = surveyed ? std::nullopt : std::optional(surveyed.error());
  if (flags["json"]) print(to_line(json::object{{"languages", std::move(found)}, {"error", to_json(error)}}));
  Interruption::pass_on();
  return error ? refuse(*error) : 0;
}

}  // namespace stockade
