#include "jobs/score/problem_set.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/encoding.h"
#include "formats/exact_json.h"
#include "formats/outcome_json.h"
#include "jobs/judge/request.h"
#include "jobs/score/samples_file.h"

namespace stockade::score {

// A problem with no ID is known by its place in the file, from 0.
Result<void> ProblemSet::add(const json::object& row, Digest& digest) {
  const std::string id = TRY(task_id_of(row)).value_or(str("{}", entries_.size()));
  if (!numbers_.emplace(id, entries_.size()).second)
    return invalid("task_id: an earlier problem is {} too", id);

  ReadProblem problem = TRY(read_problem(row, reading_));
  digest.add(to_line(json_text(id)) + problem.identity);
  if (!contains(format_names_, problem.format->name)) format_names_.push_back(problem.format->name);
  const std::string text = to_line(problem.request);
  if (problem.flaw) {
    flaws_.emplace(entries_.size(), std::move(*problem.flaw));
  } else if (catalog_ != nullptr) {
    TRY(judge::read_request(score::request_for(*problem.format, std::move(problem.request), {}), *catalog_));
  }
  entries_.push_back({problem.format, templates_.size(), text.size()});
  return templates_.append(text);
}

Result<void> ProblemSet::add_file(const std::string& path, Digest& digest) {
  JsonLines lines = TRY(JsonLines::open(path, folder_));
  lines.allow_list();
  lines.keep_non_numbers();
  while (const auto row = TRY(lines.next())) TRY(with_context(lines.place(), add(*row, digest)));
  return {};
}

Result<void> ProblemSet::add_folder(const std::string& path, Digest& digest) {
  for (const std::string& name : TRY(sorted_entries(path))) {
    const auto number = to_number(name);
    if (!number) continue;
    json::object row{{"problem_id", *number}};
    for (const char* key : {"input_output", "solutions"}) {
      const std::string file = str("{}/{}/{}.json", path, name, key);
      row[key] = json_text(TRY(checked_lstat(file)) ? TRY(load_text(file, 256_MiB)) : "");
    }
    TRY(with_context(path_from(path, name), add(row, digest)));
  }
  return {};
}

Result<void> ProblemSet::load(const std::string& path) {
  Digest digest;
  TRY(is_folder(path) ? add_folder(path, digest) : add_file(path, digest));
  if (entries_.empty()) return invalid("{} has no problems", path);
  digest_ = std::move(digest).hex();
  return {};
}

Result<size_t> ProblemSet::task_of(const json::object& sample) const {
  const auto id = TRY(task_id_of(sample));
  if (!id) return invalid("task_id: expected a string or an integer");
  const auto found = numbers_.find(*id);
  if (found == numbers_.end()) return invalid("task_id: there is no problem '{}'", id->substr(0, 200));
  TRY(code_of(sample));
  return found->second;
}

Result<json::object> ProblemSet::request_for(const json::object& sample) const {
  const size_t task = TRY(task_of(sample));
  if (flaws_.contains(task)) return Failure(flaws_.at(task));
  const Entry& entry = entries_.at(task);
  Json stored = TRY(parse_python_json(TRY(templates_.text(entry.start, entry.size))));
  json::object request =
      score::request_for(*entry.format, std::move(stored.get_object()), TRY(code_of(sample)));
  request["stop_on_failure"] = true;
  return request;
}

}  // namespace stockade::score
