// A language profile: how its sources are named, compiled and run. Nothing in it can weaken a box.
#pragma once

#include <map>

#include "policy/box_spec.h"

namespace stockade {

// Selects the rules for naming files, and the harness that calls a function.
enum class Dialect : uint8_t { none, cpp, java, python };
constexpr auto names_of(Dialect) { return names("none", "cpp", "java", "python"); }

struct Language {
  std::string name;
  std::string title;
  Words aliases;
  std::string package_code;          // its name in a problem package
  std::vector<uint64_t> judge0_ids;  // the usual one first; no two profiles share one
  Words extensions;
  bool detect = true;    // whether those extensions choose it
  bool is_data = false;  // whether its files are only data when they are beside another language's
  Dialect dialect = Dialect::none;

  std::string source;  // the name of a source that has none
  Words entries;       // where a folder starts; the first that it has

  Words compile;
  Words run;
  Words version;
  std::string sample;  // compiles and runs wherever the toolchain is complete

  std::map<std::string, std::string> files;  // by name; they are put beside the sources for the compiler
  std::string opening;                       // a line that is put before a source that does not start with it

  // What the language has and this compiler lacks, each with a pattern for the error that it causes.
  std::map<std::string, std::string> missing_features;

  std::string header;  // worth precompiling
  Words precompile;

  // What differs for /run_code. An empty one is the same as above.
  struct {
    Words compile;
    Words precompile;
    Words run;
    std::string opening;
  } run_code;

  // What one request adds. The sample and the precompiled files do without, so a wrong flag is the request's
  // fault and not the toolchain's.
  struct {
    Words compile_flags;
    Words arguments;
  } requested;

  std::string toolchain;  // a folder outside /usr, with the commands in its bin
  std::vector<Mount> mounts;
  Words environment;

  bool warm = false;
  Words preload;

  StatedLimits compile_limits;
  uint64_t time_per_mille = 1000;
  Duration extra_time{};
  Bytes extra_memory = 0;
  bool unlimited_stack = false;  // in place of a stack limit that equals the memory limit

  // For the others, compiling is only a check of the syntax.
  bool is_compiled() const;
};

// Where a program is in its boxes, both to be compiled and to run; and where precompiled files are.
constexpr std::string_view program_folder = "/program";
constexpr std::string_view precompiled_folder = "/precompiled";

// What the placeholders of a profile stand for.
struct Placeholders {
  Limits limits;
  std::string entry;
  Words sources;
  Words jars;
  bool has_precompiled = false;
};

constexpr std::string_view flags_placeholder = "{flags}";

// Such a word is left out of a command that has no precompiled files.
inline bool needs_precompiled(std::string_view word) {
  return word.find("{precompiled}") != std::string_view::npos;
}

// Whether any word of the command has that placeholder.
bool uses(const Words& command, std::string_view placeholder);

Words fill_in(const Words& words, const Placeholders& placeholders);

// They go before the word {flags}, or else at the end. A long flag replaces the command's own --NAME=VALUE.
void add_flags(Words& command, const Words& flags);

// The profile with a request's flags for the compiler and arguments for the program. Each stays one word, in
// which nothing is a placeholder.
Language with_options(Language language, const Words& compile_flags, const Words& arguments);

// The profile with the commands of /run_code.
Language for_run_code(Language language);

// `spec` with the toolchain mounted. Its own variables override the profile's.
Result<BoxSpec> with_toolchain(BoxSpec spec, const Language& language, const Limits& limits);

// Nothing for a language that is not kept warm.
std::optional<WarmPython> warm_python(const Language& language, const Limits& limits);

Limits with_language_extras(Limits limits, const Language& language);

Failure missing_toolchain(const Language& language, std::string_view cause);

}  // namespace stockade
