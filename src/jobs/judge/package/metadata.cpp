#include "jobs/judge/package/metadata.h"

#include "base/file.h"
#include "formats/fields.h"

namespace stockade::judge {
namespace {

constexpr auto problem_keys =
    names("problem_format_version", "type", "limits", "validation", "validator_flags", "grading", "scoring",
          "languages", "allow_file_writing", "constants",
          // These say nothing about judging.
          "name", "uuid", "version", "credits", "author", "source", "source_url", "license", "rights_owner",
          "embargo_until", "keywords");

Result<void> set_limit(const Fields& fields, std::string_view key, StatedLimits& limits, Limit limit,
                       std::string_view unit, std::string_view otherwise = "") {
  const std::string text = TRY(fields.text(key)).value_or(std::string(otherwise));
  if (text.empty()) return {};
  TRY(fields.amount(key));
  return with_context(key, limits.set(limit, text + std::string(unit)));
}

Result<void> read_timing(const Fields& limits, Package& package) {
  const Fields multipliers =
      TRY(with_context("time_multipliers", Fields::of(limits["time_multipliers"],
                                                      names("ac_to_time_limit", "time_limit_to_tle"))));
  const double usual = package.is_legacy ? 5 : 2;
  package.time_multiplier = TRY(multipliers.amount("ac_to_time_limit"))
                                .value_or(TRY(limits.amount("time_multiplier")).value_or(usual));
  package.time_resolution = TRY(limits.amount("time_resolution")).value_or(1);
  if (package.time_resolution < 0.001) return invalid("time_resolution: it must be at least 0.001");
  return set_limit(limits, "time_limit", package.problem.limits, Limit::cpu_time, "");
}

// The defaults are those that the format calls typical.
Result<void> read_package_limits(const Json* table, Package& package) {
  const Fields fields = TRY(Fields::of(
      table, names("time_limit", "time_multipliers", "time_resolution", "time_multiplier",
                   "time_safety_margin", "memory", "output", "code", "compilation_time", "compilation_memory",
                   "validation_time", "validation_memory", "validation_output", "validation_passes")));
  Problem& problem = package.problem;
  TRY(read_timing(fields, package));
  TRY(set_limit(fields, "memory", problem.limits, Limit::memory, "M", "2048"));
  TRY(set_limit(fields, "output", problem.limits, Limit::output, "M"));
  TRY(set_limit(fields, "compilation_time", problem.compile_limits, Limit::cpu_time, "", "60"));
  TRY(set_limit(fields, "compilation_memory", problem.compile_limits, Limit::memory, "M", "2048"));
  TRY(set_limit(fields, "validation_time", problem.checker_limits, Limit::cpu_time, "", "60"));
  TRY(set_limit(fields, "validation_memory", problem.checker_limits, Limit::memory, "M", "2048"));
  TRY(set_limit(fields, "validation_output", problem.checker_limits, Limit::output, "M", "8"));
  if (const auto code = TRY(fields.amount("code")))
    problem.code_limit = static_cast<Bytes>(std::min(*code, 1e9) * 1024);
  if (const auto passes = TRY(fields.text("validation_passes"))) {
    if (problem.passes == 1) return invalid("validation_passes: the problem is not multi-pass");
    problem.passes = to_number(*passes).value_or(0);
    if (problem.passes < 2)
      return invalid("validation_passes: '{}' is not a whole number of at least 2", *passes);
  }
  return {};
}

Result<void> read_kind(std::string_view word, Problem& problem) {
  if (word == "submit-answer") return unsupported("submit-answer");
  constexpr auto kinds = names("pass-fail", "scoring", "interactive", "multi-pass");
  if (!contains(kinds, word)) return unknown("type", word, kinds);
  problem.scoring |= word == "scoring";
  if (word == "interactive") problem.kind = Interactive{};
  if (word == "multi-pass") problem.passes = 2;
  return {};
}

Result<Validation> read_validation(const Fields& fields, Package& package) {
  Validation validation{.flags = words_in(TRY(fields.words("validator_flags")))};
  if (package.is_legacy) validation.custom = false;
  for (const std::string& word : words_in(TRY(fields.words("validation")))) {
    if (word == "default" || word == "custom") {
      validation.custom = word == "custom";
    } else if (word == "score") {
      validation.gives_scores = true;
    } else {
      TRY(with_context("validation", read_kind(word, package.problem)));
    }
  }
  for (const char* key : {"grading", "scoring"}) {
    const Fields grading =
        TRY(with_context(key, Fields::of(fields[key], names("objective", "show_test_data_groups"))));
    if (const auto objective = TRY(grading.text("objective")).value_or("max"); objective != "max")
      return unsupported("{}: objective: {}", key, objective);
  }
  return validation;
}

Result<Constants> read_constants(const Json* table) {
  Constants constants;
  if (table == nullptr) return constants;
  if (!table->is_object()) return invalid("expected a map");
  for (const auto& entry : table->get_object()) {
    const std::string name(entry.key());
    const json::object variants =
        entry.value().is_object() ? entry.value().get_object() : json::object{{"value", entry.value()}};
    for (const auto& variant : variants)
      constants[name + '.' + std::string(variant.key())] =
          TRY(with_context(name, single_text(variant.value())));
    if (!variants.contains("value")) return invalid("{}: it has no value", name);
    constants[name] = constants[name + ".value"];
  }
  return constants;
}

Result<Validation> read_problem_yaml(const Json& document, Package& package) {
  const Fields fields = TRY(Fields::of(&document, problem_keys));
  const std::string version = TRY(fields.text("problem_format_version")).value_or("legacy");
  package.is_legacy = version == "legacy" || version == "legacy-icpc";
  if (!package.is_legacy && !contains(names("2025-09", "2025-09-draft", "2023-07-draft", "2023-07"), version))
    return unsupported("problem_format_version: {}", version);

  Problem& problem = package.problem;
  for (const std::string& word : words_in(TRY(fields.words("type"))))
    TRY(with_context("type", read_kind(word, problem)));
  Validation validation = TRY(read_validation(fields, package));
  TRY(with_context("limits", read_package_limits(fields["limits"], package)));
  problem.languages = words_in(TRY(fields.words("languages")));
  if (problem.languages == Words{"all"}) problem.languages.clear();
  problem.read_only_workdir = !TRY(fields.flag("allow_file_writing")).value_or(package.is_legacy);
  problem.counts_standard_error = !package.is_legacy;
  package.constants = TRY(with_context("constants", read_constants(fields["constants"])));
  return validation;
}

}  // namespace

Result<Validation> read_metadata(Package& package) {
  const std::string path = package / "problem.yaml";
  return with_context(path, read_problem_yaml(TRY(load_yaml(path)), package));
}

Result<void> read_domjudge_files(Package& package) {
  Problem& problem = package.problem;
  const auto set_time_limit = [&](const std::string& path, std::string_view value) -> Result<void> {
    if (problem.limits.states(Limit::cpu_time) || value.empty()) return {};
    return with_context(path, problem.limits.set(Limit::cpu_time, value));
  };
  if (const std::string path = package / ".timelimit"; TRY(checked_lstat(path)))
    TRY(set_time_limit(path, trim(TRY(load_text(path)))));
  const std::string path = package / "domjudge-problem.ini";
  std::string text = TRY(checked_lstat(path)) ? normalize_text(TRY(load_text(path))) : "";
  std::erase_if(text, [](char byte) { return byte == '\'' || byte == '"'; });
  for (const std::string_view line : split(text, '\n')) {
    const size_t equals = std::min(line.find('='), line.size() - 1);
    const std::string key = lowercase(trim(line.substr(0, equals)));
    const std::string_view value = trim(line.substr(equals + 1));
    if (key == "timelimit") TRY(set_time_limit(path, value));
    // These name programs that are stored in a DOMjudge server. A package's own validator stands for them.
    const bool is_default = value.empty() || value == "compare" || value == "run";
    if (key.starts_with("special_") && !is_default && !problem.checker)
      return unsupported("{}: {}={}, with no output validator in the package,", path, key, value);
  }
  return {};
}

Words words_in(const Words& texts) {
  std::string joined = join(texts, " ");
  std::ranges::replace_if(joined, [](unsigned char byte) { return std::isspace(byte) != 0; }, ' ');
  const auto words = split(joined, ' ');
  return {words.begin(), words.end()};
}

}  // namespace stockade::judge
