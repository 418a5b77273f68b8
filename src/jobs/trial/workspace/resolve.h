// Paths in the host's copy of a workspace, as a box would follow them. The host itself follows no link.
#pragma once

#include "base/result.h"

namespace stockade {

// Where an absolute path of the box leads, with `workspace` at /app. What is missing is taken for a folder.
// Nothing if that cannot be told from the workspace alone, or takes too many steps.
std::optional<std::string> resolve(int workspace, std::string_view path);

// These fail for a path that leads out of the workspace.
Result<void> check_exists(int workspace, std::string_view path);
Result<std::string> read_inside(int workspace, std::string_view path, size_t limit);

}  // namespace stockade
