#include "frontends/cli/verbs.h"

#include "frontends/cli/terminal.h"

namespace stockade::cli {
namespace {

std::string usage_of(std::string_view command, const Verb& verb) {
  return std::string(trim(str("stockade {} {} [FLAG...] {}", command, verb.name, verb.operands)));
}

std::string help_for(std::string_view command, std::span<const Verb> verbs, std::string_view about) {
  std::string text = str("Usage: stockade {} VERB [ARG...]\n\n{}\n", command, about);
  for (const Verb& verb : verbs) {
    text += str("\n{}\n  {}\n", usage_of(command, verb), verb.help);
    if (verb.takes_policy) text += "  It also takes the limits and the other flags of `stockade run`.\n";
    if (!verb.flags.empty()) text += '\n' + describe_flags(verb.flags);
  }
  return text +
         str("\nFor every verb:\n{}", describe_flags(std::array{config_flag, verbose_flag, help_flag}));
}

bool has_its_operands(const Verb& verb, const Flags& flags) {
  const auto words = split(verb.operands, ' ');
  const auto needed =
      std::ranges::count_if(words, [](std::string_view word) { return word.front() != '[' && word != "--"; });
  return std::cmp_equal(flags.operands.size(), needed) ||
         (verb.operands.ends_with("...]") && std::cmp_greater(flags.operands.size(), needed));
}

}  // namespace

int run_verb(Arguments arguments, std::span<const Verb> verbs, std::string_view about) {
  const std::string_view command = arguments.front();
  const std::string_view word = arguments.size() > 1 ? arguments[1] : "";
  if (word == "--help" || word == "-h" || word == "help")
    return print_and_succeed(help_for(command, verbs, about));
  std::vector<std::string_view> known;
  std::ranges::transform(verbs, std::back_inserter(known), &Verb::name);
  if (word.empty())
    return refuse(invalid("{} takes one of: {}", command, join(known, ", ")).advise("See --help.").value());
  const auto verb = std::ranges::find(verbs, word, &Verb::name);
  if (verb == verbs.end()) return refuse(unknown("verb", word, known).value());

  std::vector<OptionSpec> specs = verb->flags;
  specs.insert(specs.end(), {config_flag, verbose_flag, help_flag});
  if (verb->takes_policy) specs.push_back(policy_flag);
  Flags flags = parse_flags(arguments.subspan(1), verb->takes_policy ? with_policy_flags(specs) : specs);
  if (flags["help"]) return print_and_succeed(help_for(command, {&*verb, 1}, about));
  if (!flags.error && !has_its_operands(*verb, flags))
    flags.error = invalid("usage: {}", usage_of(command, *verb)).value();
  if (!flags.error) return verb->run(flags);
  print_error(flags.error->describe());
  return verb->code_of_refusal;
}

}  // namespace stockade::cli
