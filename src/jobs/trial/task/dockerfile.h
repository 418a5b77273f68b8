// What a task's Dockerfile says about where the agent works.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stockade {

// The working folder of the last stage, if the file sets one. A variable that it does not set stays as
// written.
std::optional<std::string> dockerfile_workdir(std::string_view dockerfile);

}  // namespace stockade
