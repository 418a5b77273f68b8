// What only the first process of a bare box does on its way to being the program.
#pragma once

#include "protocol/messages.h"

namespace stockade {

// While it has its privileges, and after it has its descriptors.
Result<void> furnish_bare(const Bare& bare);

// As the box's user. Opening a FIFO waits for its other end.
Result<void> redirect(const Start& start);

// Last, since it may leave no room to allocate.
Result<void> limit_address_space(const Bare& bare);

}  // namespace stockade
