// Reading what an engine or a cluster says.
#pragma once

#include "base/result.h"
#include "formats/json.h"

namespace stockade {

// The `message` of an answer that is JSON, or else the start of the answer.
std::string message_in(std::string_view answer);

// Why a runtime could not start a container. It tells the cause only in words, but no program has run yet
// that could have chosen them.
Error start_failure(const std::string& words);

}  // namespace stockade
