// The files that `stockade run` carries in and out. Whatever can be checked is checked before the run.
#pragma once

#include "box/channels.h"
#include "config/options.h"

namespace stockade::cli {

// If the command is a host file that the box would not see, adds it to the copies and points at the copy.
Result<void> copy_command_in(std::string& command, Options& options);

// What comes out of the box but cannot be put in its place is named in `refused`.
Result<void> add_copies(const Options& options, Channels& channels, Words& refused);

}  // namespace stockade::cli
