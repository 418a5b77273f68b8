// A package's YAML files, as JSON in which every scalar is text.
#pragma once

#include <map>

#include "base/result.h"
#include "formats/json.h"

namespace stockade::judge {

// The value to put in place of each {{name}}.
using Constants = std::map<std::string, std::string>;

Result<std::string> with_constants(std::string text, const Constants& constants);

// Null if the file is missing or empty.
Result<Json> load_yaml(const std::string& path, const Constants& constants = {});

}  // namespace stockade::judge
