// A judge request: one JSON object with the source and its cases. docs/judge.md has the fields.
#pragma once

#include "jobs/judge/problem.h"

namespace stockade::judge {

struct Request {
  Problem problem;
  Submission submission;
  bool stop_on_failure = false;
};

Result<Request> read_request(const Json& request, const Catalog& catalog,
                             Bytes output_ceiling = no_limits.output);

// The names alone, as far as they can be told from a request that is refused.
std::vector<Case> cases_named_in(const Json& request);

}  // namespace stockade::judge
