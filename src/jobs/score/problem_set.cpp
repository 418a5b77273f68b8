#include "jobs/score/problem_set.h"

#include "formats/exact_json.h"
#include "formats/fields.h"
#include "formats/json_lines.h"
#include "formats/outcome_json.h"
#include "jobs/judge/request.h"
#include "jobs/score/dataset_formats.h"

namespace stockade::score {
namespace {

const json::string* code_in(const json::object& sample, std::string_view key) {
  const Json* code = sample.if_contains(key);
  return code != nullptr && is_text(*code) ? &code->get_string() : nullptr;
}

json::object with_source(json::object request, const json::object& sample) {
  const json::string* prompt = code_in(request, "prompt");
  const json::string* whole = code_in(sample, "solution");
  const json::string* rest = code_in(sample, "completion");
  std::string source(whole != nullptr ? *whole : "");
  if (whole == nullptr && prompt != nullptr) source += *prompt;
  if (whole == nullptr && rest != nullptr) source += *rest;
  request.erase("prompt");
  request["source"] = source;
  request["stop_on_failure"] = true;
  return request;
}

}  // namespace

Result<void> ProblemSet::add(const json::object& problem, const Catalog* catalog, Digest& digest) {
  const std::string id = TRY(task_id_of(problem));
  if (!numbers_.emplace(id, extents_.size()).second)
    return invalid("task_id: an earlier problem is {} too", id);
  if (auto flaw = flaw_of(problem)) flaws_.emplace(extents_.size(), std::move(*flaw));
  const json::object request = TRY(request_template(problem));
  if (catalog != nullptr) TRY(judge::read_request(with_source(request, {}), *catalog));
  const std::string text = to_line(request);
  digest.add(to_line(json_text(id)) + text);
  extents_.push_back({templates_.size(), text.size()});
  return templates_.append(text);
}

Result<void> ProblemSet::load(const std::string& path, const Catalog* catalog) {
  JsonLines lines = TRY(JsonLines::open(path, folder_));
  Digest digest;
  auto text = TRY(lines.next_text());
  if (text && trim(*text).starts_with('[')) {
    std::string list = std::move(*text);
    text.reset();
    while (const auto more = TRY(lines.next_text())) {
      if (list.append("\n").append(*more).size() > 256_MiB)
        return invalid("{}: a JSON list may have 256M; JSON Lines may have any size", path);
    }
    const Json all = TRY(with_context(path, parse_exact(list)));
    for (const Json& problem : all.get_array()) {
      const std::string place = str("{}: problem {}", path, extents_.size() + 1);
      if (!problem.is_object()) return invalid("{} is not a JSON object", place);
      TRY(with_context(place, add(problem.get_object(), catalog, digest)));
    }
  }
  for (; text; text = TRY(lines.next_text()))
    TRY(with_context(lines.place(), add(TRY(lines.parse(*text)), catalog, digest)));
  if (extents_.empty()) return invalid("{} has no problems", path);
  digest_ = std::move(digest).hex();
  return {};
}

Result<size_t> ProblemSet::task_of(const json::object& sample) const {
  const std::string id = TRY(task_id_of(sample));
  const auto found = numbers_.find(id);
  if (found == numbers_.end()) return invalid("task_id: there is no problem '{}'", id.substr(0, 200));
  if (code_in(sample, "solution") == nullptr && code_in(sample, "completion") == nullptr) {
    TRY(check_spelling(sample, names("solution", "completion")));
    return invalid("expected a string as completion or solution");
  }
  return found->second;
}

Result<json::object> ProblemSet::request_for(const json::object& sample) const {
  const size_t task = TRY(task_of(sample));
  if (flaws_.contains(task)) return Failure(flaws_.at(task));
  const Extent& extent = extents_.at(task);
  Json request = TRY(parse_exact(TRY(templates_.text(extent.start, extent.size))));
  return with_source(std::move(request.get_object()), sample);
}

}  // namespace stockade::score
