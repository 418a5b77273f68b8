// What compilers and runtimes say, in terms of the source that the user wrote.
#pragma once

#include "languages/sources.h"

namespace stockade {

// Every file that Stockade adds to a program has this in its name.
constexpr std::string_view harness_mark = "StockadeCall";

// Counts the source's lines from the end of its prelude. Drops the trail of includes that leads to it from a
// harness, and the errors in a harness that only follow from the source's own.
std::string with_source_line_numbers(std::string_view text, const Sources& sources);

}  // namespace stockade
