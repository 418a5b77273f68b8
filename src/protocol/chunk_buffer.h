#pragma once

#include <memory>
#include <span>

#include "protocol/messages.h"

namespace stockade {

// Room for a chunk, on the heap and not cleared, so that only the pages that are used are ever touched. On
// the stack, the guard against stack clashes would fault them all in.
class ChunkBuffer {
 public:
  std::span<char> span() const { return *bytes_; }

 private:
  using Chunk = std::array<char, largest_chunk>;
  std::unique_ptr<Chunk> bytes_ = std::make_unique_for_overwrite<Chunk>();
};

}  // namespace stockade
