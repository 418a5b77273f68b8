// The settings, checker and extra files of a Hydro problem.
#include "jobs/judge/package/hydro.h"

#include "base/file.h"
#include "base/path.h"

namespace stockade::judge {
namespace {

constexpr auto hydro_keys = names("type", "time", "memory", "subtasks", "cases", "checker_type", "checker",
                                  "interactor", "filename", "langs", "user_extra_files", "judge_extra_files",
                                  "time_limit_rate", "memory_limit_rate", "multi_pass",
                                  // These are for other types of problem, or say nothing about judging.
                                  "subType", "target", "answers", "manager", "num_processes", "validator",
                                  "detail", "score", "key", "redirect");

constexpr auto checker_types = std::to_array<std::pair<std::string_view, Convention>>({
    {"testlib", Convention::hydro_testlib},
    {"kattis", Convention::hydro_kattis},
    {"hustoj", Convention::hustoj},
    {"lemon", Convention::lemon},
    {"qduoj", Convention::qduoj},
    {"syzoj", Convention::syzoj},
});

// Hydro has testlib's own checkers, which a package may name without bringing them.
std::optional<Comparison> stock_comparison(std::string_view name) {
  if (contains(names("wcmp", "ncmp", "icmp", "hcmp"), name)) return Comparison();
  if (name == "yesno" || name == "nyesno") return Comparison{.case_sensitive = false};
  for (const auto& [checker, error] :
       {std::pair("rcmp4", 1e-4), {"rcmp6", 1e-6}, {"dcmp", 1e-6}, {"rcmp9", 1e-9}}) {
    if (name == checker)
      return Comparison{.absolute_tolerance = error + 1e-15, .relative_tolerance = error + 1e-15};
  }
  return std::nullopt;
}

// For an ID such as "cc.cc14o2", which starts with an extension. Null if it has no profile.
const Language* language_of_id(std::string_view id, const Catalog& catalog) {
  if (id == "py.py2") return catalog.named("python2").value_or(nullptr);
  const std::string_view family = id.substr(0, id.find('.'));
  return catalog.named(family).value_or(catalog.of_file(str("main.{}", family)));
}

class HydroReader {
 public:
  HydroReader(Package& package, std::string folder, const Fields& config, const Catalog& catalog)
      : package_(&package),
        problem_(&package.problem),
        folder_(std::move(folder)),
        config_(config),
        catalog_(&catalog) {}

  Result<void> read() {
    const std::string type = TRY(config_.text("type")).value_or("default");
    if (type != "default" && type != "interactive") return unsupported("type: {}", type);
    for (const char* key : {"multi_pass", "redirect"}) {
      if (config_.has(key)) return unsupported("{}", key);
    }
    problem_->scoring = true;
    TRY(read_limits_and_languages());
    problem_->extra_files = TRY(files_named("user_extra_files"));
    for (const char* script : {"compile.sh", "execute.sh"}) {
      if (contains(named_, script)) return unsupported("user_extra_files: {}", script);
    }
    problem_->checker_files = TRY(files_named("judge_extra_files"));
    TRY(type == "interactive" ? read_interactor() : read_checker());
    TRY(read_file_name());
    return read_hydro_cases(*package_, folder_, config_, each_, named_);
  }

 private:
  Result<void> read_limits_and_languages() {
    TRY(set_generous_limits(*problem_));
    TRY(problem_->limits.set(Limit::cpu_time, "1s"));
    TRY(problem_->limits.set(Limit::memory, "256M"));
    problem_->limits = TRY(read_hydro_limits(config_)).over(problem_->limits);
    for (const std::string& id : TRY(config_.words("langs"))) {
      const Language* language = language_of_id(id, *catalog_);
      const std::string code = language != nullptr ? language->package_code : id;
      if (!contains(problem_->languages, code)) problem_->languages.push_back(code);
    }
    TRY(with_context("time_limit_rate", read_rates(config_["time_limit_rate"], &LanguageRules::time_factor)));
    return with_context("memory_limit_rate",
                        read_rates(config_["memory_limit_rate"], &LanguageRules::memory_factor));
  }

  // Hydro has several IDs for some languages, and the most generous of their rates is taken.
  Result<void> read_rates(const Json* table, double LanguageRules::* factor) {
    if (table == nullptr) return {};
    if (!table->is_object()) return invalid("expected a map");
    std::map<std::string, double> highest;
    for (const auto& entry : table->get_object()) {
      const double rate = TRY(Fields(table->get_object()).amount(entry.key())).value_or(1);
      if (rate < 0.01 || rate > 100)
        return invalid("{}: {} is not from 0.01 to 100", std::string(entry.key()), rate);
      if (const Language* language = language_of_id(entry.key(), *catalog_))
        highest[language->package_code] = std::max(highest[language->package_code], rate);
    }
    for (const auto& [code, rate] : highest) problem_->language_rules[code].*factor = rate;
    return {};
  }

  Result<void> read_file_name() {
    const std::string stem = TRY(config_.text("filename")).value_or("");
    if (stem.empty() || problem_->as<Interactive>() != nullptr) return {};
    if (!is_plain_name(stem) || mentions(stem, '/'))
      return invalid("filename: '{}' is not the name of a file", stem);
    problem_->input_file = stem + ".in";
    problem_->output_file = stem + ".out";
    return {};
  }

  Result<File> file_named(const std::string& name) {
    const std::string path = TRY(path_in(folder_, name));
    if (TRY(checked_is_folder(path))) return invalid("{} is not a file", path);
    named_.push_back(base_name(path));
    return std::move(TRY(read_program(*package_, path)).front());
  }

  Result<std::vector<File>> files_named(std::string_view key) {
    std::vector<File> files;
    for (const std::string& name : TRY(config_.words(key)))
      files.push_back(TRY(with_context(key, file_named(name))));
    return files;
  }

  // A program is the name of a file, or a map with `file` and `lang`.
  struct Program {
    std::string file;
    std::string language = "auto";
  };

  Result<Program> program_at(std::string_view key) const {
    const Json* value = config_[key];
    if (value == nullptr || !value->is_object()) return Program{TRY(config_.needed_text(key))};
    const Fields fields = TRY(with_context(key, Fields::of(value, names("file", "lang"))));
    return Program{TRY(with_context(key, fields.needed_text("file"))),
                   TRY(fields.text("lang")).value_or("auto")};
  }

  Result<void> read_sources(const Program& program) {
    std::vector files{TRY(file_named(program.file))};
    // These are Hydro's own additions to testlib's convention.
    for (const char* feature : {"HYDRO_", "\"score(", "\"status("}) {
      if (mentions(files.front().content, feature))
        return unsupported("{}, which {} uses,", std::string_view(feature).substr(feature[0] == '"' ? 1 : 0),
                           program.file);
    }
    const Language* language = program.language == "auto" ? TRY(detect_language(files, *catalog_))
                                                          : language_of_id(program.language, *catalog_);
    if (language == nullptr) return unsupported("lang: {}", program.language);
    name_as_source(files, *language);
    Sources& sources = problem_->checker.emplace(normalize_sources(*language, std::move(files)));
    TRY(choose_entry(sources));
    std::vector<File> beside = problem_->checker_files;
    if (TRY(checked_lstat(folder_ + "/testlib.h"))) beside.push_back(TRY(file_named("testlib.h")));
    for (File& file : beside) {
      if (!contains(sources.units, file.name)) sources.put(std::move(file));
    }
    return {};
  }

  Result<void> read_interactor() {
    problem_->kind = Interactive{};
    problem_->convention = Convention::hydro_testlib;
    return with_context("interactor", read_sources(TRY(program_at("interactor"))));
  }

  Result<void> read_checker() {
    const std::string type = TRY(config_.text("checker_type")).value_or("default");
    if (type == "default" || type == "strict") {
      each_.comparison.line_ends = type == "strict" ? LineEnds::returns : LineEnds::blanks;
      return {};
    }
    const auto* known = std::ranges::find(checker_types, type, [](const auto& entry) { return entry.first; });
    if (known == checker_types.end()) return unsupported("checker_type: {}", type);
    problem_->convention = known->second;
    Program program = TRY(program_at("checker"));
    if (type == "testlib" && !mentions(program.file, '.') &&
        !TRY(checked_lstat(path_from(folder_, program.file)))) {
      if (!TRY(checked_lstat(path_from(folder_, program.file + ".cpp"))))
        return use_stock_checker(program.file);
      program.file += ".cpp";
    }
    return with_context("checker", read_sources(program));
  }

  Result<void> use_stock_checker(const std::string& name) {
    const auto comparison = stock_comparison(name);
    if (!comparison)
      return unsupported("checker: {}, without its source,", name)
          .advise("Put testlib's {}.cpp in {}.", name, folder_);
    each_.comparison = *comparison;
    return {};
  }

  Package* package_;
  Problem* problem_;
  std::string folder_;
  Fields config_;
  const Catalog* catalog_;
  Case each_;
  Words named_;
};

}  // namespace

Result<void> read_hydro_package(Package& package, const Catalog& catalog) {
  const std::string folder =
      TRY(checked_lstat(package / "problem.yaml")) ? package / "testdata" : package.folder;
  const std::string path =
      folder + (TRY(checked_lstat(folder + "/config.yaml")) ? "/config.yaml" : "/config.yml");
  const std::string& source = TRY(checked_lstat(path)) ? path : folder;
  const Json document = TRY(load_yaml(path));
  const Fields config = TRY(with_context(path, Fields::of(&document, hydro_keys)));
  return with_context(source, HydroReader(package, folder, config, catalog).read());
}

Result<StatedLimits> read_hydro_limits(const Fields& fields) {
  StatedLimits limits;
  // A whole number is in milliseconds, a fraction is in seconds, and "m" does not mean minutes.
  if (std::string time = lowercase(TRY(fields.text("time")).value_or("")); !time.empty() && time != "0") {
    if (to_number(time)) time += "ms";
    if (time.ends_with('m')) time += 's';
    TRY(with_context("time", limits.set(Limit::cpu_time, time)));
  }
  if (const std::string memory = TRY(fields.text("memory")).value_or(""); !memory.empty() && memory != "0")
    TRY(with_context("memory", limits.set(Limit::memory, parse_decimal(memory) ? memory + 'M' : memory)));
  return limits;
}

}  // namespace stockade::judge
