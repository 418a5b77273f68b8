#include "frontends/cli/flags.h"

#include <getopt.h>

#include <cstring>

#include "base/path.h"
#include "frontends/cli/terminal.h"

namespace stockade::cli {
namespace {

// Overwrites the value in argv, so that `ps` does not show a secret.
void blank_value(char* variable) {
  if (char* equals = std::strchr(variable, '=')) std::memset(equals + 1, '*', std::strlen(equals + 1));
}

void print_step(const Step& step) {
  print_error(str("{:9.3f} ms  {}", in_seconds(step.time) * 1000, step.name));
}

Error bad_flag(std::string_view word, std::span<const OptionSpec> specs, std::span<const std::string> flags) {
  const std::string_view typed = word.substr(0, word.find('='));
  if (const auto known = std::ranges::find(flags, typed); known != flags.end()) {
    const std::string_view value = specs[static_cast<size_t>(known - flags.begin())].value;
    return (value.empty() ? invalid("{} takes no value", typed)
                          : invalid("{} needs a value: {}", typed, value))
        .value();
  }
  const std::vector<std::string_view> choices(flags.begin(), flags.end());
  const auto guess = closest(typed, choices);
  return {ErrorKind::invalid_request, str("unknown flag '{}'", typed),
          guess ? str("Did you mean {}?", *guess) : "See --help."};
}

}  // namespace

std::optional<std::string> Flags::operator[](std::string_view key) const {
  const auto last = std::ranges::find(given.rbegin(), given.rend(), key, &Given::key);
  return last == given.rend() ? std::nullopt : std::optional(last->value);
}

std::string flag_name(std::string_view key) {
  std::string flag = str("--{}", key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::vector<OptionSpec> with_policy_flags(std::span<const OptionSpec> own) {
  std::vector<OptionSpec> specs(own.begin(), own.end());
  specs.insert(specs.end(), option_specs().begin(), option_specs().end());
  return specs;
}

Flags parse_flags(Arguments arguments, std::span<const OptionSpec> specs, Operands operands) {
  Words flags;
  std::vector<option> options;
  flags.reserve(specs.size());
  for (const OptionSpec& spec : specs) {
    options.push_back({&flags.emplace_back(flag_name(spec.key))[2],
                       spec.value.empty() ? no_argument : required_argument, nullptr, 0});
  }
  options.emplace_back();

  Flags parsed;
  const int count = static_cast<int>(arguments.size());
  for (optind = 1; optind < count;) {
    const std::string_view word = arguments[static_cast<size_t>(optind)];
    // After a mistake, a word may be the value of the unknown flag.
    if ((parsed.error || operands == Operands::paths) && (!word.starts_with('-') || word == "-")) {
      parsed.operands.emplace_back(word);
      ++optind;
      continue;
    }
    int index = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): flags are parsed before any thread starts
    const int found = getopt_long(count, arguments.data(), "+:h", options.data(), &index);
    if (found == -1) break;
    const auto at = static_cast<size_t>(index);
    const bool lacks_value = optarg != nullptr && std::string_view(optarg) == "--" && !mentions(word, '=');
    // getopt accepts abbreviations. We do not, since a new flag could make one ambiguous.
    if (found == 0 && !lacks_value && word.substr(0, word.find('=')) == flags[at]) {
      parsed.given.push_back({specs[at].key, optarg != nullptr ? optarg : ""});
      if (specs[at].key.ends_with("env")) blank_value(optarg);
    } else if (word == "-h") {
      parsed.given.push_back({help_flag.key});
    } else if (!parsed.error) {
      parsed.error = bad_flag(word, specs, flags);
    }
  }
  parsed.operands.insert(parsed.operands.end(), arguments.begin() + optind, arguments.end());
  if (parsed[verbose_flag.key]) step_listener = print_step;
  return parsed;
}

std::string describe_flags(std::span<const OptionSpec> specs) {
  std::string text;
  for (const OptionSpec& spec : specs)
    text += str("  {:<22}  {}\n", str("{} {}", flag_name(spec.key), spec.value), spec.help);
  return text;
}

Result<Options> gather_options(const Flags& flags, const Config& config, Options options) {
  options.backend = config.backend;
  for (const auto& [key, file] : flags.given) {
    if (key != policy_flag.key) continue;
    const Document document = TRY(with_context(flag_name(key), load_document(file)));
    TRY(with_context(file, read_options(options, document, parent_of(file))));
  }
  for (const auto& [key, value] : flags.given) {
    if (std::ranges::count(option_specs(), key, &OptionSpec::key) > 0)
      TRY(with_context(flag_name(key), set_option(options, key, value)));
  }
  TRY(apply_config(options, config));
  return options;
}

}  // namespace stockade::cli
