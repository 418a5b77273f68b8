#pragma once

#include "warden/post.h"

namespace stockade {

// Must come before `become`. It matters only to an exec, so a launcher does it once for all its children.
Result<void> empty_bounding_set();

// Gives up every privilege for good, and reads back that it is gone.
Result<void> become(const Identity& identity);

}  // namespace stockade
