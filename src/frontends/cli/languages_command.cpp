#include "formats/encoding.h"
#include "formats/outcome_json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/judging.h"
#include "frontends/cli/terminal.h"
#include "runner/toolchain.h"

namespace stockade::cli {
namespace {

constexpr auto languages_flags = with_common_flags(json_flag);

constexpr std::string_view languages_help = R"(Usage: stockade languages [FLAG...]

Asks each language's toolchain for its version, in a box.

{})";

Result<void> list_languages(const Flags& flags, json::array& found) {
  Progress progress;
  const Judging judging = TRY(prepare_judging(flags, progress));
  if (!flags.operands.empty())
    return invalid("languages takes no argument, but got '{}'", flags.operands.front());
  for (const Language& language : judging.catalog.all()) {
    const std::string version =
        text_of(found.emplace_back(TRY(inventory_entry(judging.context, language))), "/version");
    if (flags["json"]) continue;
    progress.print_line(
        str("{:<12}{:<24}{}", printable(language.name),
            language.detect ? printable(join(language.extensions, " ")) : "",
            !version.empty() ? printable(version) : progress.coloured(Colour::faint, "not installed")));
  }
  return {};
}

}  // namespace

int languages_command(Arguments arguments) {
  const Flags flags = parse_flags(arguments, with_policy_flags(languages_flags));
  if (flags["help"]) return print_and_succeed(str(languages_help, describe_flags(languages_flags)));
  json::array found;
  const auto listed = list_languages(flags, found);
  const auto error = listed ? std::nullopt : std::optional(listed.error());
  if (flags["json"]) print(to_line(json::object{{"languages", std::move(found)}, {"error", to_json(error)}}));
  Interruption::pass_on();
  return error ? refuse(*error) : 0;
}

}  // namespace stockade::cli
