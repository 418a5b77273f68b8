// The formats that problems come in, each as a judge request that lacks only its source.
#pragma once

#include "base/result.h"
#include "formats/json.h"

namespace stockade::score {

// The result may also have a "prompt", which a sample's `completion` continues.
Result<json::object> request_template(const json::object& problem);

// Why no sample could pass a problem that is otherwise well formed.
std::optional<Error> flaw_of(const json::object& problem);

// 2, "2" and "Mbpp/2" are one task.
Result<std::string> task_id_of(const json::object& line);

}  // namespace stockade::score
