// A JSON document takes many times the size of its text in memory. So the threads of a process take turns at
// large ones, and their cost does not multiply.
#pragma once

#include <mutex>

#include "base/units.h"

namespace stockade {

class LargeJsonLock : Immovable {
 public:
  static constexpr Bytes largest_unlocked = 64_KiB;

  // Waits for its turn if a text of this size is large. It should outlive the documents.
  explicit LargeJsonLock(Bytes size);
  ~LargeJsonLock();

 private:
  std::unique_lock<std::mutex> lock_;
};

}  // namespace stockade
