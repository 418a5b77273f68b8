// The front of a filter: a binary search over ranges of system call numbers.
//
// The kernel takes about a microsecond to load each instruction, on every run. libseccomp spends one or more
// on each call; but neighbouring calls mostly share a verdict, so ranges need a fraction of that.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace stockade {

// BPF that returns the verdict for each call in `verdicts` on the ABI `arch`, and falls off its end for any
// other call. Empty if there are too many ranges for BPF's short jumps.
std::string compile_ranges(const std::map<uint32_t, uint32_t>& verdicts, uint32_t arch);

}  // namespace stockade
