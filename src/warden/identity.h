#pragma once

#include "warden/post.h"

namespace stockade {

// Gives up every privilege for good, and reads back that it is gone.
Result<void> become(const Identity& identity);

}  // namespace stockade
