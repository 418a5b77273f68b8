#pragma once

#include "sandbox/warden/setup.h"

namespace stockade {

// Must come before `drop_privileges`. It matters only to an exec, so a launcher does it once for all its children.
Result<void> empty_bounding_set();

// Gives up every privilege for good, and reads back that it is gone.
Result<void> drop_privileges(const UserIds& identity);

}  // namespace stockade
