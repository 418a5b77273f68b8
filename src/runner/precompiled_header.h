// Precompiled headers. Each is made from the profile's own text, in a box that no submission has been in.
#pragma once

#include "languages/sources.h"
#include "runner/context.h"

namespace stockade {

// From the cache, where it is put the first time. Nothing if the sources have no use for one, or if there can
// be none just now: they will only compile more slowly.
std::optional<DiskCache::Folder> precompiled_header(const Context& context, const Sources& sources);

}  // namespace stockade
