// The pipes, input files and listening sockets of a command.
#pragma once

#include <set>

#include "protocol/link.h"
#include "sandbox/privileged/program/confine.h"

namespace stockade::sandbox {

// Each is a device and an inode.
using Streams = std::set<std::pair<dev_t, ino_t>>;

// A folder on a disk, for input files that are too large for memory. It leads out of the box, so it is closed
// before the program starts.
struct SpoolFolder {
  Fd writable;
  Fd read_only;  // the same folder, where the program would own those files
};

// The warden's side of one stream. A direct stream has none.
struct StreamEnd {
  Fd fd;
  Fd passed;  // the owner's descriptor, if the bytes do not go by the link
  bool in_memory = false;
};

// Returns the program's end. It belongs to the program's user, or /dev/stdin would not open.
Result<Fd> open_stream(const Stream& stream, Link& owner, const UserIds& user, const SpoolFolder& spool,
                       StreamEnd& wardens);

Result<Fd> listen_at(const Address& address);

}  // namespace stockade::sandbox
