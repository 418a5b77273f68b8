// The commands of ioi/isolate, as docs/isolate.md describes them.
#pragma once

#include <span>
#include <string_view>

namespace stockade::isolate {

// `arguments` starts with the program's name. Returns the exit code.
int stand_in(std::span<char* const> arguments, std::string_view version);

}  // namespace stockade::isolate
