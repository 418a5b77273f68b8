#pragma once

#include "formats/document.h"

namespace stockade {

// TOML in JSON's data model, so that one reader serves both. A `free_table` may hold anything, and is left
// out.
Result<Document> parse_toml(std::string_view text, std::string_view free_table = {});

}  // namespace stockade
