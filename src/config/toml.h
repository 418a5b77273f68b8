#pragma once

#include "config/document.h"

namespace stockade {

// TOML in JSON's data model, so that one reader serves both.
Result<Document> parse_toml(std::string_view text);

}  // namespace stockade
