// Asking systemd for a cgroup.
#pragma once

#include "base/result.h"

namespace stockade {

bool systemd_is_running();

// Has systemd move this process to a new, delegated scope, and returns that group's name. Root asks the
// system's manager, and anyone else their own.
Result<std::string> enter_own_scope();

bool is_own_scope(std::string_view folder);

}  // namespace stockade
