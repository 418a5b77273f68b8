#include "languages/language.h"

#include "base/file.h"
#include "base/process.h"

namespace stockade {
namespace {

std::optional<std::string> value_of(std::string_view placeholder, const Placeholders& placeholders) {
  if (placeholder == "{") return "{";
  if (placeholder == "program") return std::string(program_folder);
  if (placeholder == "headers" || placeholder == "precompiled") return std::string(precompiled_folder);
  if (placeholder == "entry") return placeholders.entry;
  if (placeholder == "stem") return placeholders.entry.substr(0, placeholders.entry.rfind('.'));
  if (placeholder == "classpath") {
    std::string path(program_folder);
    for (const std::string& jar : placeholders.jars) path += str(":{}/{}", program_folder, jar);
    return path;
  }
  if (placeholder == "cpus") return str("{}", (placeholders.limits.millicpus + 999) / 1000);
  constexpr std::string_view share_of_memory = "memory*";
  if (placeholder != "memory" && !placeholder.starts_with(share_of_memory)) return std::nullopt;
  const auto share =
      parse_thousandths(placeholder == "memory" ? "1" : placeholder.substr(share_of_memory.size()));
  if (!share) return std::nullopt;
  // A runtime that is promised more than the host has would fail at its start, and the program be blamed.
  const Bytes memory = std::min(placeholders.limits.memory, host_memory());
  return str("{}", std::max<uint64_t>(memory / 1_MiB * *share / 1000, 1));
}

// Other braces stay, for the sake of shell commands.
std::string fill_in_word(std::string_view word, const Placeholders& placeholders) {
  std::string filled;
  while (!word.empty()) {
    const size_t end = word.starts_with('{') ? word.find('}') : std::string_view::npos;
    const auto value =
        end != std::string_view::npos ? value_of(word.substr(1, end - 1), placeholders) : std::nullopt;
    filled += value.value_or(std::string(1, word.front()));
    word.remove_prefix(value ? end + 1 : 1);
  }
  return filled;
}

// A word that `fill_in` turns back into `text`.
std::string escaped(std::string_view text) {
  std::string word;
  for (const char byte : text) word += byte == '{' ? "{{}" : std::string(1, byte);
  return word;
}

}  // namespace

bool uses(const Words& command, std::string_view placeholder) {
  return std::ranges::any_of(command, [&](const std::string& word) { return mentions(word, placeholder); });
}

bool Language::is_compiled() const {
  if (run.front().starts_with("{program}") || dialect == Dialect::java) return true;
  return !compile.empty() && !uses(run, "{entry}");
}

Words fill_in(const Words& words, const Placeholders& placeholders) {
  Words filled;
  for (const std::string& word : words) {
    if (word == flags_placeholder || (needs_precompiled(word) && !placeholders.has_precompiled)) continue;
    if (word != "{sources}") {
      filled.push_back(fill_in_word(word, placeholders));
      continue;
    }
    // With a folder before it, no name can pass for a flag.
    for (const std::string& source : placeholders.sources) filled.push_back("./" + source);
  }
  return filled;
}

void add_flags(Words& command, const Words& flags) {
  if (command.empty()) return;
  for (const std::string& flag : flags) {
    if (!flag.starts_with("--")) continue;
    const std::string setting = flag.substr(0, flag.find('=')) + '=';  // rustc refuses a second --edition
    std::erase_if(command, [&](const std::string& word) { return word.starts_with(setting); });
  }
  command.insert(std::ranges::find(command, flags_placeholder), flags.begin(), flags.end());
}

Language with_options(Language language, const Words& compile_flags, const Words& arguments) {
  std::ranges::transform(compile_flags, std::back_inserter(language.requested.compile_flags), escaped);
  std::ranges::transform(arguments, std::back_inserter(language.requested.arguments), escaped);
  return language;
}

Language for_run_code(Language language) {
  auto [compile, precompile, run, opening] = std::exchange(language.run_code, {});
  if (!compile.empty()) language.compile = std::move(compile);
  if (!precompile.empty()) language.precompile = std::move(precompile);
  if (!run.empty()) language.run = std::move(run);
  language.opening = std::move(opening);
  return language;
}

Result<BoxSpec> with_toolchain(BoxSpec spec, const Language& language, const Limits& limits) {
  Words environment = fill_in(language.environment, {.limits = limits});
  std::vector<Mount> mounts = language.mounts;
  if (!language.toolchain.empty()) {
    mounts.push_back({language.toolchain, language.toolchain});
    environment.push_back(str("PATH={}/bin:{}", language.toolchain, default_path));
  }
  if (spec.root.image() != nullptr) mounts.clear();  // the image has them, in the same places
  for (const Mount& mount : mounts) {
    if (!real_path(mount.source)) return missing_toolchain(language, str("there is no {}", mount.source));
  }
  spec.root.mounts.insert(spec.root.mounts.begin(), mounts.begin(), mounts.end());
  Words& variables = spec.environment.variables;
  variables.insert(variables.begin(), environment.begin(), environment.end());
  return spec;
}

std::optional<WarmPython> warm_python(const Language& language, const Limits& limits) {
  if (!language.warm || language.dialect != Dialect::python) return std::nullopt;
  return WarmPython{language.run.front(), language.preload, threads_for(limits),
                    std::max(limits.stack, WarmPython().largest_stack)};
}

Limits with_language_extras(Limits limits, const Language& language) {
  const auto scaled = [&](Duration time) {
    return std::chrono::duration_cast<Duration>(time * (static_cast<double>(language.time_per_mille) / 1000));
  };
  limits.cpu_time = scaled(limits.cpu_time) + language.extra_time;
  limits.wall_time = scaled(limits.wall_time) + 2 * language.extra_time;
  if (limits.stack == limits.memory)
    limits.stack = language.unlimited_stack ? no_limits.stack : limits.stack + language.extra_memory;
  limits.memory += language.extra_memory;
  return limits;
}

Failure missing_toolchain(const Language& language, std::string_view cause) {
  return fail(ErrorKind::toolchain_missing, "the toolchain for {} is missing or broken: {}", language.title,
              cause)
      .advise(
          "Install it under /usr (in the image, if there is one), or name its folder as "
          "languages.{}.toolchain in the configuration.",
          language.name);
}

}  // namespace stockade
