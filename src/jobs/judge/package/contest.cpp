#include "jobs/judge/package/contest.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/fields.h"
#include "formats/xml.h"
#include "jobs/judge/package/yaml.h"
#include "languages/catalog.h"

namespace stockade::judge {
namespace {

constexpr ptrdiff_t deepest_problem = 3;
constexpr size_t most_problems = 10'000;

Result<void> find_problems(const std::string& top, const std::string& prefix,
                           std::vector<ContestProblem>& found) {
  for (const std::string& entry : TRY(entries_in(path_from(top, prefix)))) {
    const std::string name = prefix + entry;
    const std::string path = path_from(top, name);
    const bool is_a_folder = TRY(checked_is_folder(path));
    if (is_a_folder ? TRY(is_one_problem(path)) : has_zip_name(path)) {
      found.push_back({name, path});
    } else if (is_a_folder && std::ranges::count(name, '/') + 1 < deepest_problem) {
      TRY(find_problems(top, name + '/', found));
    }
    if (found.size() > most_problems) return invalid("{} has more than {} problems", top, most_problems);
  }
  return {};
}

Result<void> read_problems_yaml(const Json& document, std::vector<ContestProblem>& listed) {
  if (document.is_null()) return {};
  const Json wrapped = document.is_object() ? document : json::object{{"problems", document}};
  return Fields(wrapped.get_object()).each("problems", [&](const Json& entry) -> Result<void> {
    if (!entry.is_object()) return invalid("expected a map");
    const Fields fields(entry.get_object());
    ContestProblem& problem = listed.emplace_back();
    problem.name =
        TRY(fields.needed_text(fields.has("short-name") && !fields.has("id") ? "short-name" : "id"));
    const auto seconds = TRY(fields.text("time_limit"));
    return seconds ? with_context("time_limit", problem.limits.set(Limit::cpu_time, *seconds))
                   : Result<void>();
  });
}

// Only their names and limits are known.
Result<std::vector<ContestProblem>> listed_problems(const std::string& folder) {
  std::vector<ContestProblem> listed;
  const std::string yaml = folder + "/problems.yaml";
  TRY(with_context(yaml, read_problems_yaml(TRY(load_yaml(yaml)), listed)));
  if (const std::string xml = folder + "/contest.xml"; listed.empty() && TRY(checked_lstat(xml))) {
    const XmlElement root = TRY(load_xml(xml));
    for (const XmlElement* problem : root.all("problems/problem"))
      listed.push_back({base_name(normal_path(problem->attribute("url")))});
  }
  return listed;
}

}  // namespace

Result<bool> is_one_problem(const std::string& folder) {
  const Format format = TRY(format_of(folder));
  if (format == Format::plain)
    return TRY(checked_is_folder(folder + "/submissions/accepted")) ||
           TRY(checked_lstat(folder + "/problem.yml"));
  // Many other programs keep their settings in a config.yaml.
  const auto is_data = [](const std::string& name) {
    return mentions(lowercase(name), ".in") || name.starts_with("input");
  };
  return format != Format::hydro || TRY(checked_lstat(folder + "/problem.yaml")) ||
         TRY(checked_is_folder(folder + "/submissions/accepted")) ||
         std::ranges::any_of(TRY(entries_in(folder)), is_data);
}

Result<std::vector<ContestProblem>> problems_of_contest(const std::string& folder) {
  std::vector<ContestProblem> found;
  TRY(as_invalid(find_problems(folder, "", found)));
  std::vector<ContestProblem> problems = TRY(as_invalid(listed_problems(folder)));
  for (ContestProblem& listed : problems) {
    const auto match = std::ranges::find_if(found, [&](const ContestProblem& each) {
      return base_name(has_zip_name(each.name) ? without_extension(each.name) : each.name) == listed.name;
    });
    listed.is_listed = true;
    if (match == found.end()) continue;
    listed.name = match->name;
    listed.path = match->path;
    found.erase(match);
  }
  problems.insert(problems.end(), found.begin(), found.end());
  return problems;
}

}  // namespace stockade::judge
