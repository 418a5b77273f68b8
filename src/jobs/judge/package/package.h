// Problems on disk: packages in the formats of Kattis/ICPC, Polygon and Hydro, and plain folders of cases.
#pragma once

#include "jobs/judge/package/location.h"
#include "jobs/judge/package/yaml.h"
#include "jobs/judge/problem.h"

namespace stockade::judge {

// How to make the files of the cases that a package leaves out.
struct Recipes {
  struct Recipe {
    Words generator;        // its name and arguments; empty if the input is there
    std::string from_file;  // the one of the generator's files that is the input, or else it prints that
  };

  std::map<std::string, Recipe> by_case;
  std::map<std::string, Sources> generators;
  std::optional<Sources> solution;  // which gives the answers
};

struct Package : Location {
  Format format = Format::plain;
  Problem problem;

  bool is_legacy = true;
  Constants constants;

  // How a time limit follows from the slowest accepted submission, if none is stated.
  double time_multiplier = 5;
  double time_resolution = 1;

  Recipes recipes;
  std::shared_ptr<TemporaryFolder> generated;

  // Whether the files of a case may have any of the usual names.
  bool has_free_names() const { return format == Format::plain || format == Format::hydro; }

  std::string operator/(std::string_view name) const { return str("{}/{}", folder, name); }
};

// Fails, and names the feature, if the package needs one that is not supported. Call `generate_cases` next.
Result<Package> load_package(const Location& location, const Catalog& catalog);

// A program of the package's own, with its constants filled in.
Result<std::vector<File>> read_program(const Package& package, const std::string& path);

// The path of a file that a package's settings name. It must not lead out of `folder`.
Result<std::string> path_in(const std::string& folder, std::string name);

// For the formats that have no limit on output, and say little about their checkers' limits.
Result<void> set_generous_limits(Problem& problem);

template <class... Args>
Failure unsupported(fmt::format_string<const Args&...> what, const Args&... args) {
  return fail(ErrorKind::unsupported, "{} is not supported", str(what, args...));
}

}  // namespace stockade::judge
