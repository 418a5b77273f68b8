// Files of settings, in TOML or JSON, as people save them.
#pragma once

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "formats/encoding.h"
#include "policy/limits.h"

namespace stockade {

using Document = boost::json::object;

// JSON if it starts with a brace, and otherwise TOML.
Result<Document> parse_document(std::string_view text);
Result<Document> load_document(const std::string& path);

// A string, number or boolean as it would be typed after a flag; with `several`, a list of them too.
Result<std::vector<std::string>> texts_of(const boost::json::value& value, bool several);

// NAME=VALUE for each entry of a table, or else as `texts_of` has them.
Result<std::vector<std::string>> variables_of(const boost::json::value& value);

Result<bool> parse_switch(std::string_view value);

Result<StatedLimits> read_limits(const boost::json::value& table);

// As a key or as a flag has it: cpu_time or cpu-time.
Result<Limit> parse_limit_name(std::string_view word);

// A limit's name, or "network".
Result<void> add_waiver(std::string_view word, std::vector<Limit>& limits, bool& network);

}  // namespace stockade
