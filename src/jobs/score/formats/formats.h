// The formats that data sets come in. Each turns a row into a judge request, for `score` and the server
// alike.
#pragma once

#include "base/units.h"
#include "formats/json.h"
#include "jobs/judge/problem.h"

namespace stockade::score {

// What a model wrote.
struct SampleCode {
  std::string text;
  bool is_whole = false;  // a whole program, rather than what follows the prompt
  std::string language;   // if the sample names one
};

// A judge request that lacks only its source. It may also have a "prompt", which a completion continues, and
// "notes" for its format's `adapt`.
using Template = json::object;

struct Format {
  std::string_view name;
  bool (*recognises)(const json::object& row);
  // It fails as `checker_failed` for a row that is well formed, but that no sample could pass.
  Result<Template> (*read)(const json::object& row);
  // What depends on the sample, if anything does.
  void (*adapt)(Template& request, const Json& notes, SampleCode& code) = nullptr;
  bool has_base_tests = false;  // as its first case
};

Result<const Format*> format_named(std::string_view name);

struct Reading {
  const Format* format = nullptr;  // or else each row's is recognised
  std::optional<judge::TestsBox> tests_box;
  // A small row can hold much more, as compressed tests or as JSON in a text. These suit a client's row.
  Bytes most_unpacked = 64_MiB;
  size_t most_values = 2_MiB;
};

struct ReadProblem {
  const Format* format = nullptr;
  Template request;
  std::optional<Error> flaw;  // why no sample could pass it
  std::string identity;       // it depends on what the problem asks, and not on how its row is written
};

Result<ReadProblem> read_problem(const json::object& row, const Reading& reading);

// The code is taken out of its Markdown fences first, if it has any.
json::object request_for(const Format& format, Template request, SampleCode code);

// Nothing if the row has none. 2, "2" and "Mbpp/2" are one task.
Result<std::optional<std::string>> task_id_of(const json::object& row);

}  // namespace stockade::score
