// Who a box is on the host.
#pragma once

#include "base/fd.h"
#include "protocol/native_plan.h"
#include "sandbox/privileged/program/confine.h"

namespace stockade::sandbox {

struct UidLease {
  UserIds user;
  Fd lease;  // while it is open, no other box has the same ID
};

// Leases an ID from the plan's range, if it has one. Otherwise enters a user namespace, where the caller's
// own ID is the only one.
Result<UidLease> lease_user_id(const NativePlan& plan);

}  // namespace stockade::sandbox
