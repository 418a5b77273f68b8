// Who a box is on the host, and the namespaces that last as long as it does.
#pragma once

#include "protocol/native_plan.h"
#include "sandbox/warden/setup.h"

namespace stockade {

struct UidLease {
  UserIds identity;
  Fd lease;  // while it is open, no other box has the same ID
};

// Leases an ID from the plan's range, if it has one. Otherwise enters a user namespace, where the caller's
// own ID is the only one.
Result<UidLease> lease_user_id(const NativePlan& plan);

// A mount namespace and a UTS namespace, for the calling thread alone.
Result<void> enter_lasting_namespaces();

// One with no interface up, which a program cannot change.
Result<void> enter_empty_network();
Result<void> raise_loopback();

// Whether a packet may have crossed the loopback of the caller's network namespace.
bool was_loopback_used(int host_proc);

}  // namespace stockade
