// The user and group IDs that an administrator has set aside for an ordinary user.
#pragma once

#include "protocol/native_plan.h"

namespace stockade::native {

constexpr const char* subordinate_users = "/etc/subuid";
constexpr const char* subordinate_groups = "/etc/subgid";

// The first range that one of those files gives to a user, who is named or numbered.
std::optional<IdRange> subordinates_of(std::string_view user, const std::string& file);

// Gives the plan a range of the caller's own.
Result<void> plan_subordinates(NativePlan& plan);

}  // namespace stockade::native
