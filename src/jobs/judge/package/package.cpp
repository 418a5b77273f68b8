#include "jobs/judge/package/package.h"

#include "base/path.h"
#include "jobs/judge/output_limit.h"
#include "jobs/judge/package/case_files.h"
#include "jobs/judge/package/hydro.h"
#include "jobs/judge/package/kattis.h"
#include "jobs/judge/package/polygon.h"

namespace stockade::judge {
namespace {

Result<void> read_by_format(Package& package, const Catalog& catalog) {
  switch (package.format) {
    case Format::kattis: return read_kattis_package(package, catalog);
    case Format::polygon: return read_polygon_package(package, catalog);
    case Format::hydro: return read_hydro_package(package, catalog);
    case Format::plain: break;
  }
  return read_plain_folder(package);
}

Bytes usual_output(Format format) {
  if (format == Format::plain) return Limits().output;
  return format == Format::kattis ? 8_MiB : 256_MiB;
}

Result<Package> read_any(const Location& location, const Catalog& catalog) {
  Package package{location, TRY(format_of(location.folder))};
  if (package.format != Format::plain) package.problem.secrets.push_back(package.folder);
  if (package.unpacked) {
    package.problem.secrets.push_back(package.archive);
    package.problem.secrets.push_back(package.unpacked->part_path());
  }
  TRY(read_by_format(package, catalog));
  TRY(choose_output_limit(package.problem, usual_output(package.format)));
  if (package.problem.cases.empty())
    return invalid("{} has no cases", package.folder)
        .advise("{}", package.format == Format::kattis ? "Put NAME.in and NAME.ans in data/secret."
                                                       : "Put NAME.in there, with NAME.ans or NAME.out.");
  return package;
}

}  // namespace

Result<Package> load_package(const Location& location, const Catalog& catalog) {
  auto package = read_any(location, catalog);
  if (package) return package;
  package.error() = location.in_users_terms(std::move(package.error()));
  if (package.error().kind != ErrorKind::unsupported) return as_invalid(std::move(package));
  return package;
}

Result<std::vector<File>> read_program(const Package& package, const std::string& path) {
  std::vector<File> files = TRY(read_files(path, Links::follow));
  for (File& file : files)
    file.content = TRY(with_context(file.name, with_constants(std::move(file.content), package.constants)));
  return files;
}

Result<std::string> path_in(const std::string& folder, std::string name) {
  std::ranges::replace(name, '\\', '/');
  if (!is_plain_name(normal_path(name))) return invalid("'{}' is not a path inside the package", name);
  return path_from(folder, normal_path(name));
}

Result<void> set_generous_limits(Problem& problem) {
  for (StatedLimits* limits : {&problem.limits, &problem.checker_limits}) {
    TRY(limits->set(Limit::file_size, "256M"));
    TRY(limits->set(Limit::disk, "512M"));
  }
  TRY(problem.checker_limits.set(Limit::output, "256M"));
  TRY(problem.checker_limits.set(Limit::cpu_time, "60s"));
  return problem.checker_limits.set(Limit::memory, "2048M");
}

}  // namespace stockade::judge
