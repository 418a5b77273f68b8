// Folders in which Stockade keeps what it could work out again. No box can write there.
#pragma once

#include "base/fd.h"
#include "runner/context.h"

namespace stockade {

// Made if it is missing. Nothing if there can be none, or if anyone but the caller could write to it.
std::optional<std::string> cache_for(const Context& context, std::string_view purpose);

// A file name that stands for `text`, which must be the operator's own.
std::string cache_key(std::string_view text);

}  // namespace stockade
