#include "sandbox/privileged/launcher/id_map.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/process.h"
#include "sandbox/privileged/launcher/mounts.h"

namespace stockade::sandbox {
namespace {

// Other IDs stay themselves, because a file with an unmapped owner or group cannot be written at all.
std::string mapping(uint32_t on_disk, uint32_t in_box) {
  std::string lines = str("{} {} 1\n", on_disk, in_box);
  if (const uint32_t below = std::min(on_disk, in_box); below > 0) lines += str("0 0 {}\n", below);
  if (on_disk + 1 < in_box) lines += str("{0} {0} {1}\n", on_disk + 1, in_box - on_disk - 1);
  return lines;
}

// A mapping is given as a user namespace, and only a process can make one.
Result<Fd> make_namespace(const struct stat& owner, const UserIds& box) {
  const pid_t launcher = getpid();
  const Process holder = TRY(Process::clone(CLONE_NEWUSER));
  if (holder.is_child()) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == launcher) pause();
    _exit(0);
  }
  TRY(write_setting(str("/proc/{}/uid_map", holder.pid()), mapping(owner.st_uid, box.uid)));
  TRY(write_setting(str("/proc/{}/gid_map", holder.pid()), mapping(owner.st_gid, box.gid)));
  return open_file(str("/proc/{}/ns/user", holder.pid()), O_RDONLY);
}

}  // namespace

void IdMaps::prepare(const struct stat& owner) {
  const std::pair key(owner.st_uid, owner.st_gid);
  if (!namespaces_.contains(key)) namespaces_.emplace(key, make_namespace(owner, box_));
}

Result<void> IdMaps::present_as_own(const Fd& tree, const struct stat& owner) const {
  const auto found = namespaces_.find({owner.st_uid, owner.st_gid});
  if (found == namespaces_.end()) return fail(ErrorKind::setup_failed, "its owner has changed");
  if (!found->second) return Failure(found->second.error());
  return map_owners(tree, *found->second);
}

}  // namespace stockade::sandbox
