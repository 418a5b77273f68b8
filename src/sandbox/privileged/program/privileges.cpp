#include "sandbox/privileged/program/confine.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace stockade::sandbox {
namespace {

using Capabilities = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

long capability_call(long number, Capabilities& sets) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  return syscall(number, &header, sets.data());
}

// A read fails past the last capability that this kernel has.
std::vector<unsigned long> bounding_set() {
  std::vector<unsigned long> held;
  int answer = 0;
  for (unsigned long each = 0; (answer = prctl(PR_CAPBSET_READ, each)) >= 0; ++each) {
    if (answer == 1) held.push_back(each);
  }
  return held;
}

bool has_capabilities() {
  Capabilities sets{};
  if (capability_call(SYS_capget, sets) != 0 || !bounding_set().empty()) return true;
  // The ambient set is never more than what is both permitted and inheritable.
  return std::ranges::any_of(sets,
                             [](auto set) { return (set.effective | set.permitted | set.inheritable) != 0; });
}

bool has_dropped_privileges(const UserIds& user) {
  std::array<uid_t, 3> uids{};
  std::array<gid_t, 3> gids{};
  getresuid(uids.data(), &uids[1], &uids[2]);
  getresgid(gids.data(), &gids[1], &gids[2]);
  return user.uid != 0 && std::ranges::count(uids, user.uid) == 3 &&
         std::ranges::count(gids, user.gid) == 3 && (user.keeps_groups || getgroups(0, nullptr) == 0) &&
         !has_capabilities() && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1;
}

}  // namespace

Result<void> empty_bounding_set() {
  for (const unsigned long each : bounding_set())
    TRY(sys(prctl(PR_CAPBSET_DROP, each), "drop capability {}", each));
  return {};
}

// Order matters: each step needs a capability that the change of user takes away.
Result<void> drop_privileges(const UserIds& user) {
  if (!user.keeps_groups) TRY(sys(setgroups(0, nullptr), "drop the groups"));
  TRY(sys(setresgid(user.gid, user.gid, user.gid), "become group {}", user.gid));
  TRY(sys(setresuid(user.uid, user.uid, user.uid), "become user {}", user.uid));
  Capabilities none{};
  TRY(sys(capability_call(SYS_capset, none), "drop the capabilities"));
  TRY(sys(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs"));
  if (!has_dropped_privileges(user))
    return fail(ErrorKind::isolation_unavailable, "the box still has privileges after dropping them");
  return {};
}

}  // namespace stockade::sandbox
