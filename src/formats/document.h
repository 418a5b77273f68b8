// Files of settings, in TOML or JSON, as people save them.
#pragma once

#include "formats/encoding.h"
#include "formats/json.h"
#include "policy/limits.h"

namespace stockade {

using Document = json::object;

// JSON if it starts with a brace, and otherwise TOML.
Result<Document> parse_document(std::string_view text);
Result<Document> load_document(const std::string& path);

// A string, number or boolean as it would be typed after a flag. With `several`, a list of them will do too.
Result<std::string> single_text(const Json& value);
Result<Words> texts_of(const Json& value, bool several);

// NAME=VALUE for each entry of a table, or else as `texts_of` has them.
Result<Words> variables_of(const Json& value);

Result<bool> parse_switch(std::string_view value);

Result<StatedLimits> read_limits(const Json& table);

// `word` is "network", or the name of a limit as a key or a flag has it: cpu_time or cpu-time.
Result<void> add_waiver(std::string_view word, std::vector<Limit>& limits, bool& network);

// TOML in JSON's data model, so that one reader serves both. `free_table` may hold anything, and is dropped.
Result<Document> parse_toml(std::string_view text, std::string_view free_table = {});

// YAML as JSON in which every scalar is text. An empty document is null.
enum class RepeatedKeys : uint8_t { refuse, keep_last };
Result<Json> parse_yaml(const std::string& text, RepeatedKeys repeated = RepeatedKeys::refuse);

}  // namespace stockade
