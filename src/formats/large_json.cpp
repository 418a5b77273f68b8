#include "formats/large_json.h"

#include <malloc.h>

namespace stockade {

LargeJsonLock::LargeJsonLock(Bytes size) {
  static std::mutex mutex;
  if (size > largest_unlocked) lock_ = std::unique_lock(mutex);
}

// Each thread would otherwise keep, in an arena of its own, the most memory that it has ever needed.
LargeJsonLock::~LargeJsonLock() {
  if (lock_) malloc_trim(0);
}

}  // namespace stockade
