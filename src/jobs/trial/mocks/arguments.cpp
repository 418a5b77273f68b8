#include "jobs/trial/mocks/arguments.h"

#include "base/enum_names.h"

namespace stockade::trial {
namespace {

constexpr auto format_switches = names("--json", "--yaml", "--no-color");

// These can also name a file or a file system, so they are dropped only with the name of a format.
constexpr auto format_flags = names("-o", "--output", "--format", "--output-format");
constexpr auto formats = names("json", "jsonc", "jsonl", "ndjson", "yaml", "yml", "xml", "csv", "tsv",
                               "table", "text", "plain", "pretty", "wide");

bool chooses_format(const NormalForm::Flag& flag) {
  if (!flag.value) return contains(format_switches, flag.name);
  return contains(format_flags, flag.name) && contains(formats, lowercase(*flag.value));
}

NormalForm parse_line(const Words& argv, const std::set<std::string>& switches) {
  NormalForm form;
  auto word = argv.begin();
  for (; word != argv.end() && *word != "--"; ++word) {
    if (!is_flag(*word)) {
      form.positionals.push_back(*word);
      continue;
    }
    const size_t equals = word->find('=');
    NormalForm::Flag& flag = form.flags.emplace_back(NormalForm::Flag{word->substr(0, equals)});
    const bool is_switch = switches.contains(flag.name) || contains(format_switches, flag.name);
    if (equals != std::string::npos) {
      flag.value = word->substr(equals + 1);
    } else if (!is_switch && word + 1 != argv.end() && !is_flag(word[1]) && word[1] != "--") {
      flag.value = *++word;
    }
  }
  if (word != argv.end()) form.positionals.insert(form.positionals.end(), word + 1, argv.end());
  return form;
}

}  // namespace

bool NormalForm::extends(const NormalForm& part) const {
  return std::ranges::mismatch(part.positionals, positionals).in1 == part.positionals.end() &&
         std::ranges::includes(flags, part.flags);
}

bool is_flag(std::string_view word) {
  return word.starts_with('-') && word != "-" && word != "--" && !parse_decimal(word);
}

NormalForm normalize(const Words& argv, const Syntax& syntax) {
  NormalForm form = parse_line(argv, syntax.switches);
  std::erase_if(form.flags,
                [&](const auto& flag) { return chooses_format(flag) || syntax.ignored.contains(flag.name); });
  std::ranges::sort(form.flags);
  return form;
}

std::set<std::string> switches_in(const std::vector<Words>& lines) {
  std::set<std::string> bare;
  std::set<std::string> valued;
  for (const auto& line : lines) {
    for (const NormalForm::Flag& flag : parse_line(line, {}).flags)
      (flag.value ? valued : bare).insert(flag.name);
  }
  std::erase_if(bare, [&](const std::string& name) { return valued.contains(name); });
  return bare;
}

}  // namespace stockade::trial
