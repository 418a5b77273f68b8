// LiveCodeBench's way to store a text: base64 of zlib of a pickle. Unpickling could run code, so this only
// knows the few opcodes that hold strings.
#pragma once

#include "base/result.h"

namespace stockade::score {

// Whether it starts as base64 of zlib does.
bool is_packed(std::string_view text);

// The last string in the pickle, which may expand to `most` bytes.
Result<std::string> unpack_pickled_text(std::string_view packed, size_t most);

}  // namespace stockade::score
