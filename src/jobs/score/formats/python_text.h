// What can be told of Python code from its text alone.
#pragma once

#include "base/result.h"

namespace stockade::score {

bool defines(std::string_view code, std::string_view name);

// The functions that the reference defines and the tests call. If every test calls several, only the last is
// taken, because a reference defines its helpers first.
Result<Words> tested_functions(std::string_view reference, const Words& tests);

// The built-in names that stand for the solution's functions in these tests. Without a reference to define
// them, there is one if the tests could reach the solution in no other way, and it is clear which.
Words tested_builtins(std::string_view reference, const Words& tests);

}  // namespace stockade::score
