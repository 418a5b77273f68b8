// Evidence about the disk and file-size limits, from the files themselves.
#pragma once

#include <ctime>

#include "protocol/messages.h"
#include "warden/post.h"

namespace stockade {

// What a tree takes on its file system. Every entry counts as at least a page, so that a limit on bytes is
// also one on inodes.
struct Survey {
  Bytes used = 0;
  bool file_at_cap = false;
  bool complete = true;
};

// Of the entries in `folder` that have changed since a time.
Survey survey(int folder, Bytes file_size_cap = UINT64_MAX, timespec since = {});

class ScratchWatch {
 public:
  ScratchWatch(Fd scratch, Scratch kind, const Start& start)
      : scratch_(std::move(scratch)), kind_(kind), start_(&start) {}

  // What is there now is not the program's doing.
  void zero();

  // Notes a scratch in memory that is full, which a program may undo before it ends. Returns the size of the
  // files that count as memory.
  Bytes sample(Evidence& evidence) const;

  // For when every process is gone.
  void conclude(Evidence& evidence) const;

 private:
  Fd scratch_;
  Scratch kind_;
  const Start* start_;
  timespec since_{};
  Bytes given_ = 0;
};

}  // namespace stockade
