#include "jobs/score/samples_file.h"

#include <cstring>

#include "base/file.h"
#include "base/path.h"
#include "base/unnamed_file.h"
#include "formats/encoding.h"
#include "jobs/score/formats/rows.h"

namespace stockade::score {
namespace {

// The keys that hold several samples of one problem: LiveCodeBench's, MultiPL-E's, TACO's and others'.
constexpr auto list_keys = names("code_list", "completions", "generations", "output", "responses");

std::optional<std::string_view> list_key_of(const json::object& record) {
  const auto* key = std::ranges::find_if(list_keys, [&](std::string_view each) {
    return record.contains(each) && record.at(each).is_array() && !code_of(record);
  });
  return key != list_keys.end() ? std::optional(*key) : std::nullopt;
}

// APPS has one object, with each problem's samples under its number.
bool is_by_number(const json::object& record) {
  return !record.empty() &&
         std::ranges::all_of(record, [](const auto& entry) { return to_number(entry.key()).has_value(); });
}

Result<JsonLines> open_records(const std::string& path, const std::string& spool_folder) {
  JsonLines lines = TRY(JsonLines::open(path, spool_folder));
  lines.allow_list();
  lines.forgive_python();
  return lines;
}

class SamplesWriter {
 public:
  explicit SamplesWriter(int file) : file_(file) {}

  Result<void> add_file(JsonLines& lines) const {
    for (size_t number = 0; const auto text = TRY(lines.next_text()); ++number) {
      if (trim(*text).starts_with('[')) {  // a list for each problem, in their order
        TRY(add_list(number, "solution", TRY(lines.parse_value(*text))));
      } else {
        TRY(with_context(lines.place(), add_record(TRY(lines.parse(*text)))));
      }
    }
    return {};
  }

  // EvalPlus has HumanEval_0/0.py, and MultiPL-E a file of JSON for each problem.
  Result<void> add_folder(const std::string& folder) const {
    for (std::string name : TRY(sorted_entries(folder))) {
      const std::string path = path_from(folder, name);
      if (TRY(checked_is_folder(path))) {
        if (mentions(name, '_')) name[name.rfind('_')] = '/';
        TRY(add_sources(path, name));
      } else if ((name.ends_with(".json") || name.ends_with(".json.gz")) && !mentions(name, "results")) {
        JsonLines lines = TRY(open_records(path, ""));
        TRY(add_file(lines));
      }
    }
    return {};
  }

 private:
  Result<void> add(const json::object& sample) const { return write_all(file_, to_line(sample)); }

  Result<void> add_list(const Json& id, std::string_view key, const Json& codes) const {
    if (!codes.is_array()) return add({{"task_id", id}, {key, codes}});
    for (const Json& code : codes.get_array()) TRY(add({{"task_id", id}, {key, code}}));
    return {};
  }

  Result<void> add_record(const json::object& record) const {
    if (is_by_number(record)) {
      for (const auto& entry : record) TRY(add_list(Json(entry.key()), "solution", entry.value()));
      return {};
    }
    const auto key = list_key_of(record);
    const auto id = TRY(task_id_of(record));
    if (!key || !id) return add(record);
    return add_list(Json(*id), *key == "completions" ? "completion" : "solution", record.at(*key));
  }

  Result<void> add_sources(const std::string& folder, const std::string& id) const {
    for (const std::string& name : TRY(sorted_entries(folder))) {
      if (!name.ends_with(".py")) continue;
      const std::string source = TRY(load_text(path_from(folder, name), 16_MiB));
      TRY(add({{"task_id", json_text(id)}, {"file", json_text(name)}, {"solution", json_text(source)}}));
    }
    return {};
  }

  int file_;
};

// The first record tells.
Result<bool> has_one_sample_in_each(JsonLines& lines) {
  const auto first = TRY(lines.next_text());
  const auto record = lines.parse(first.value_or("{}"));
  lines.rewind();
  return record ? !list_key_of(*record) && !is_by_number(*record)
                : !trim(first.value_or("")).starts_with('[');
}

}  // namespace

Result<JsonLines> open_samples(const std::string& path, const std::string& spool_folder) {
  std::optional<JsonLines> lines;
  if (!is_folder(path)) {
    lines = TRY(open_records(path, spool_folder));
    if (TRY(has_one_sample_in_each(*lines))) return std::move(*lines);
  }
  UnnamedFile file = TRY(make_disk_file(TRY(open_folder(spool_folder)).get()));
  const SamplesWriter writer(file.writer.get());
  TRY(lines ? writer.add_file(*lines) : writer.add_folder(path));
  return JsonLines::of_records(std::move(file.reader), path);
}

Result<SampleCode> code_of(const json::object& sample) {
  for (const char* key : {"solution", "completion", "generation"}) {
    if (const Json* code = sample.if_contains(key); code != nullptr && is_text(*code)) {
      return SampleCode{std::string(code->get_string()), key == std::string_view("solution"),
                        std::string(text_at(sample, "language"))};
    }
  }
  TRY(check_spelling(sample, names("solution", "completion")));
  return invalid("expected a string as completion or solution");
}

Result<Words> sorted_entries(const std::string& folder) {
  Words names = TRY(list_folder(TRY(as_invalid(open_folder(folder))).get()));
  std::erase_if(names,
                [](const std::string& name) { return name.starts_with('.') || name.starts_with("__"); });
  std::ranges::sort(
      names, [](const auto& one, const auto& other) { return strverscmp(one.c_str(), other.c_str()) < 0; });
  return names;
}

}  // namespace stockade::score
