// The code that calls a submission's function.
//
// It reads the arguments, as a JSON array, from one descriptor. To another it writes an envelope: {"value":
// ...} or, for a value that has no form as data, {"problem": "..."}. It is trusted with nothing. It never
// sees what is expected, so to forge an envelope is only another way to return a value.
#pragma once

#include "jobs/judge/call/signature.h"
#include "languages/sources.h"

namespace stockade::judge {

constexpr int arguments_descriptor = 3;
constexpr int envelope_descriptor = 4;

// Makes a program of one source start in the harness. Returns the arguments to run it with.
Result<Words> add_harness(Sources& sources, const Signature& signature);

// The value that was returned, or else why there is none.
tl::expected<Json, std::string> parse_returned(std::string_view envelope, const Signature& signature,
                                               size_t most_values);

}  // namespace stockade::judge
