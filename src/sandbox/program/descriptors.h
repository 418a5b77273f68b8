// The descriptors and the terminal that a program starts with.
#pragma once

#include "base/fd.h"
#include "protocol/messages.h"

namespace stockade {

// The program's end of a stream, and the numbers that it has there.
struct ProgramFd {
  Fd end;
  std::vector<int> descriptors;
};

// Gives each end its numbers, and closes every other descriptor but `kept`.
Result<void> place_descriptors(const std::vector<ProgramFd>& fds, int kept);

// As the box's user. Opening a FIFO waits for its other end.
Result<void> open_redirects(const Start& start);

// Makes the caller the foreground job of the terminal that its standard streams have.
Result<void> take_terminal();

}  // namespace stockade
