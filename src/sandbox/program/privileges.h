#pragma once

#include <sys/types.h>

#include "base/result.h"

namespace stockade {

struct UserIds {
  uid_t uid = 0;
  gid_t gid = 0;
  bool keeps_groups = false;  // an ordinary user cannot give up their own
};

// Must come before `drop_privileges`. It matters only to an exec, so a launcher does it once for all its
// children.
Result<void> empty_bounding_set();

// Gives up every privilege for good, and reads back that it is gone.
Result<void> drop_privileges(const UserIds& user);

}  // namespace stockade
