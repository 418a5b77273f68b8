#include "formats/encoding.h"
#include "formats/outcome_json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/judging.h"
#include "frontends/cli/terminal.h"
#include "runner/inventory.h"

namespace stockade::cli {
namespace {

constexpr auto languages_flags = with_common_flags(json_flag);

constexpr std::string_view languages_help = R"(Usage: stockade languages [FLAG...] [LANGUAGE...]

Compiles and runs a sample of each language in a box, and shows the versions of those that work. For a language
that you name, it also says why it does not work.

{})";

Result<std::vector<Language>> chosen_languages(const Catalog& catalog, const Words& names) {
  if (names.empty()) return catalog.all();
  std::vector<Language> chosen;
  for (const std::string& name : names) chosen.push_back(*TRY(catalog.named(name)));
  return chosen;
}

Result<void> list_languages(const Flags& flags, json::array& found) {
  Progress progress;
  const Judging judging = TRY(prepare_judging(flags, progress));
  const auto chosen = TRY(chosen_languages(judging.catalog, flags.operands));
  const auto show = [&](const Language& language, json::object fields) {
    const Json& entry = found.emplace_back(std::move(fields));
    if (flags["json"]) return;
    const std::string absence =
        flags.operands.empty() ? "not installed" : "not installed: " + printable(text_of(entry, "/reason"));
    progress.print_line(str("{:<15}{:<24}{}", printable(language.name),
                            language.detect ? printable(join(language.extensions, " ")) : "",
                            part_of(entry, "/installed") == true
                                ? printable(text_of(entry, "/version"))
                                : progress.coloured(Colour::faint, absence)));
  };
  return for_each_inventory_entry(judging.context, chosen, Duration::zero(), show);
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
