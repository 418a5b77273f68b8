// What a container can be shown of the host. Docker cannot map owners, so the modes must let the box in.
#pragma once

#include "policy/box_spec.h"

namespace stockade::docker {

struct User {
  uint32_t uid = 0;
  uint32_t gid = 0;
};

// Refuses a mount that the box could not use as it would natively. Gives the user that the box must be, if
// any: the owner of a mount that is closed to others, or whose new files should be that owner's.
Result<std::optional<User>> user_for_mounts(const BoxSpec& spec);

}  // namespace stockade::docker
