// Problems on disk: packages in the Kattis/ICPC format, and plain folders of cases.
#pragma once

#include "jobs/judge/package/yaml.h"
#include "jobs/judge/problem.h"

namespace stockade::judge {

struct Package {
  std::string folder;  // its real path
  Problem problem;

  bool is_plain = false;
  bool is_legacy = true;
  Constants constants;

  // How a time limit follows from the slowest accepted submission, if none is stated.
  double time_multiplier = 5;
  double time_resolution = 1;

  std::string operator/(std::string_view name) const { return str("{}/{}", folder, name); }
};

// Fails, and names the feature, if the package needs one that is not supported.
Result<Package> load_package(const std::string& folder, const Catalog& catalog);

// A program of the package's own, with its constants filled in.
Result<std::vector<File>> read_program(const Package& package, const std::string& path);

// In order, without those that start with a dot. None if there is no such folder.
Result<Words> entries_in(const std::string& folder);

}  // namespace stockade::judge
