#include "languages/catalog.h"

#include "base/path.h"
#include "embedded/languages.h"
#include "formats/fields.h"

namespace stockade {
namespace {

constexpr auto keys = names(
    "like", "title", "aliases", "package_code", "extensions", "detect", "dialect", "source", "entries",
    "compile", "run", "version", "sample", "header", "precompile", "toolchain", "ro", "env", "compile_limits",
    "time_factor", "extra_time", "extra_memory", "warm", "preload", "run_code", "judge0_ids", "compile_flags",
    "run_flags", "files", "is_data", "missing_features", "unlimited_stack");

Result<std::string> absolute(std::string_view path) {
  if (!path.starts_with('/')) return invalid("'{}' is not an absolute path", path);
  return normal_path(path);
}

Result<void> set_single(Language& language, std::string_view key, const std::string& text) {
  if (key == "title") language.title = text;
  if (key == "package_code") language.package_code = text;
  if (key == "source") language.source = text;
  if (key == "sample") language.sample = text;
  if (key == "header") language.header = text;
  if (key == "toolchain") language.toolchain = TRY(absolute(text));
  if (key == "detect") language.detect = TRY(parse_switch(text));
  if (key == "is_data") language.is_data = TRY(parse_switch(text));
  if (key == "warm") language.warm = TRY(parse_switch(text));
  if (key == "unlimited_stack") language.unlimited_stack = TRY(parse_switch(text));
  if (key == "dialect") language.dialect = TRY(parse_name<Dialect>("dialect", text));
  if (key == "time_factor") language.time_per_mille = TRY(parse_thousandths(text));
  if (key == "extra_time") language.extra_time = TRY(parse_time(text));
  if (key == "extra_memory") language.extra_memory = TRY(parse_size(text));
  return {};
}

Words* list_named(Language& language, std::string_view key) {
  if (key == "aliases") return &language.aliases;
  if (key == "extensions") return &language.extensions;
  if (key == "entries") return &language.entries;
  if (key == "compile") return &language.compile;
  if (key == "run") return &language.run;
  if (key == "version") return &language.version;
  if (key == "precompile") return &language.precompile;
  return nullptr;
}

Result<void> set_run_code(Language& language, const Json& table) {
  const Fields fields = TRY(Fields::of(&table, names("compile", "precompile", "run", "opening")));
  auto& [compile, precompile, run, opening] = language.run_code;
  compile = TRY(fields.list("compile")).value_or(compile);
  precompile = TRY(fields.list("precompile")).value_or(precompile);
  run = TRY(fields.list("run")).value_or(run);
  opening = TRY(fields.text("opening")).value_or(opening);
  return {};
}

Result<void> add_files(Language& language, const Json& table) {
  if (!table.is_object()) return invalid("expected a table of names and texts");
  for (const auto& [key, text] : table.get_object()) {
    const std::string name(key);
    if (!is_plain_name(name)) return invalid("'{}' is not a file name", name);
    language.files[name] = TRY(with_context(name, single_text(text)));
  }
  return {};
}

Result<void> set_missing_features(Language& language, const Json& table) {
  if (!table.is_object()) return invalid("expected a table of names and patterns");
  language.missing_features.clear();
  for (const auto& [name, pattern] : table.get_object())
    language.missing_features[std::string(name)] = TRY(with_context(name, single_text(pattern)));
  return {};
}

Result<std::vector<uint64_t>> judge0_ids_of(const Json& value) {
  std::vector<uint64_t> ids;
  for (const std::string& text : TRY(texts_of(value, true))) {
    const uint64_t id = to_number(text).value_or(0);
    if (id == 0 || id > INT32_MAX) return invalid("'{}' is not a whole number from 1 to {}", text, INT32_MAX);
    if (!contains(ids, id)) ids.push_back(id);
  }
  return ids;
}

Result<Words> words_of(const Json& value) {
  if (!value.is_array()) return invalid(R"(expected a list, such as ["one", "two"])");
  return texts_of(value, true);
}

Result<void> add_compile_flags(Language& language, const Json& value) {
  const Words flags = TRY(words_of(value));
  if (language.compile.empty()) return invalid("the language has no compile command");
  for (Words* command : {&language.compile, &language.run_code.compile}) add_flags(*command, flags);
  for (Words* command : {&language.precompile, &language.run_code.precompile}) add_flags(*command, flags);
  return {};
}

Result<void> add_run_flags(Language& language, const Json& value) {
  const Words flags = TRY(words_of(value));
  for (Words* command : {&language.run, &language.run_code.run}) {
    if (!command->empty() && !contains(*command, flags_placeholder))
      command->emplace(command->begin() + 1, flags_placeholder);
    add_flags(*command, flags);
  }
  return {};
}

Result<void> set_key(Language& language, std::string_view key, const Json& value) {
  if (Words* list = list_named(language, key)) {
    *list = TRY(words_of(value));
  } else if (key == "judge0_ids") {
    language.judge0_ids = TRY(judge0_ids_of(value));
  } else if (key == "run_code") {
    return set_run_code(language, value);
  } else if (key == "files") {
    return add_files(language, value);
  } else if (key == "missing_features") {
    return set_missing_features(language, value);
  } else if (key == "compile_limits") {
    language.compile_limits = TRY(read_limits(value)).over(language.compile_limits);
  } else if (key == "env") {
    for (const std::string& variable : TRY(variables_of(value))) {
      if (variable.find('=', 1) == std::string::npos) return invalid("'{}' is not NAME=VALUE", variable);
      language.environment.push_back(variable);
    }
  } else if (key == "preload") {
    for (const std::string& module : TRY(texts_of(value, true))) {
      if (module.empty() || mentions(module, '/')) return invalid("'{}' is not the name of a module", module);
      language.preload.push_back(module);
    }
  } else if (key == "ro") {
    for (const std::string& path : TRY(texts_of(value, true)))
      language.mounts.push_back({path, TRY(absolute(path))});
  } else {
    return set_single(language, key, TRY(single_text(value)));
  }
  return {};
}

Result<void> check_complete(Language& language) {
  if (language.run.empty()) return invalid("run: a language needs a command to run");
  if (language.extensions.empty()) return invalid("extensions: a language needs at least one");
  for (const std::string& extension : language.extensions) {
    if (!extension.starts_with('.')) return invalid("extensions: '{}' does not start with a dot", extension);
  }
  if (language.source.empty()) language.source = "main" + language.extensions.front();
  if (!is_plain_name(language.source)) return invalid("source: '{}' is not a file name", language.source);
  if (!language.header.empty() && !is_plain_name(language.header))
    return invalid("header: '{}' is not a relative path", language.header);
  if (language.time_per_mille == 0 || language.time_per_mille > 100'000)
    return invalid("time_factor: it must be above 0, and at most 100");
  return {};
}

// A table that has `extensions` and `run` could stand alone. If it brings another runtime, the toolchain that
// it replaces need not be installed.
void drop_replaced_toolchain(Language& language, const Language& replaced, const json::object& table) {
  if (!table.contains("extensions") || language.dialect != Dialect::none) return;
  if (language.run.empty() || language.run.front() == replaced.run.front()) return;
  if (!table.contains("version")) language.version.clear();
  if (!table.contains("files")) language.files.clear();
  if (!table.contains("compile") && uses(language.run, "{entry}")) language.compile.clear();
}

Result<void> define(std::vector<Language>& languages, const std::string& name, const Json& value) {
  const json::object* table = value.if_object();
  if (table == nullptr) return invalid("expected a table");
  const auto known = std::ranges::find(languages, name, &Language::name);
  Language language =
      known != languages.end() ? *known : Language{.name = name, .title = name, .package_code = name};
  if (const Json* like = table->if_contains("like")) {
    const std::string model = TRY(with_context("like", single_text(*like)));
    const auto found = std::ranges::find(languages, model, &Language::name);
    if (found == languages.end()) return invalid("like: there is no language '{}'", model);
    language = *found;
    language.name = language.title = name;
    language.aliases.clear();
    language.judge0_ids = known != languages.end() ? known->judge0_ids : std::vector<uint64_t>();
    language.detect = false;
  }
  // A command that is replaced is replaced for /run_code too.
  if (table->contains("compile") || table->contains("run")) language.run_code = {};
  if (table->contains("compile")) language.missing_features.clear();
  for (const auto& entry : *table) {
    if (!contains(keys, std::string_view(entry.key()))) return unknown("key", entry.key(), keys);
    if (entry.key().ends_with("_flags")) continue;  // they need the commands
    TRY(with_context(entry.key(), set_key(language, entry.key(), entry.value())));
  }
  if (known != languages.end() && !table->contains("like")) drop_replaced_toolchain(language, *known, *table);
  if (!table->contains("source") && !contains(language.extensions, extension_of(language.source)))
    language.source.clear();
  if (const Json* flags = table->if_contains("compile_flags"))
    TRY(with_context("compile_flags", add_compile_flags(language, *flags)));
  if (const Json* flags = table->if_contains("run_flags"))
    TRY(with_context("run_flags", add_run_flags(language, *flags)));
  TRY(check_complete(language));
  for (Language& other : languages)
    std::erase_if(other.judge0_ids, [&](uint64_t id) { return contains(language.judge0_ids, id); });
  if (known != languages.end()) {
    *known = std::move(language);
  } else {
    languages.push_back(std::move(language));
  }
  return {};
}

// A profile that is `like` another is defined after it.
Result<void> define_all(std::vector<Language>& languages, const Document& tables) {
  for (const bool derived : {false, true}) {
    for (const auto& entry : tables) {
      if (derived != (entry.value().is_object() && entry.value().get_object().contains("like"))) continue;
      const std::string name = lowercase(entry.key());
      TRY(with_context("languages." + name, define(languages, name, entry.value())));
    }
  }
  return {};
}

}  // namespace

Result<Catalog> Catalog::load(const Document& operators_own) {
  Catalog catalog;
  std::vector<Language>& languages = catalog.languages_;
  TRY(define_all(languages, TRY(parse_document(embedded::builtin_toml))));
  const auto built_in = static_cast<ptrdiff_t>(languages.size());
  TRY(define_all(languages, operators_own));
  std::ranges::rotate(languages, languages.begin() + built_in);
  return catalog;
}

Result<const Language*> Catalog::named(std::string_view word) const {
  const std::string wanted = lowercase(word);
  std::vector<std::string_view> choices;
  for (const Language& language : languages_) {
    if (language.name == wanted || contains(language.aliases, wanted)) return &language;
    choices.push_back(language.name);
  }
  return unknown("language", word, choices);
}

const Language* Catalog::of_judge0_id(uint64_t id) const {
  const auto found =
      std::ranges::find_if(languages_, [&](const Language& each) { return contains(each.judge0_ids, id); });
  return found != languages_.end() ? &*found : nullptr;
}

const Language* Catalog::of_file(std::string_view name) const {
  // The exact spelling is tried first, since .C is C++.
  for (const std::string& extension : {std::string(extension_of(name)), lowercase(extension_of(name))}) {
    for (const Language& language : languages_) {
      if (language.detect && contains(language.extensions, extension)) return &language;
    }
  }
  return nullptr;
}

std::string_view extension_of(std::string_view name) {
  const size_t dot = name.find_last_of("./");
  return dot != std::string_view::npos && name[dot] == '.' ? name.substr(dot) : "";
}

std::string_view without_extension(std::string_view name) {
  return name.substr(0, name.size() - extension_of(name).size());
}

}  // namespace stockade
