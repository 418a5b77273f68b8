// What a mocked tool is inside a box: a client that knows nothing but how to ask.
#pragma once

#include "base/result.h"

namespace stockade::sandbox {

// `words` are the tool's name and its arguments. Prints the answer, and returns its exit code.
Result<int> call_mock(const Words& words);

}  // namespace stockade::sandbox
