// Mounts that show the files of one user and group as the box's, and store the box's as theirs.
#pragma once

#include <sys/stat.h>

#include <map>

#include "base/fd.h"
#include "sandbox/privileged/program/confine.h"

namespace stockade::sandbox {

class IdMaps {
 public:
  explicit IdMaps(const UserIds& box) : box_(box) {}

  // Must come before the box's root is staged: the kernel takes that for a chroot, and refuses.
  void prepare(const struct stat& owner);
  // For a detached mount. It fails on overlayfs, on NFS, and on tmpfs before Linux 6.3.
  Result<void> present_as_own(const Fd& tree, const struct stat& owner) const;

 private:
  UserIds box_;
  std::map<std::pair<uid_t, gid_t>, Result<Fd>> namespaces_;
};

}  // namespace stockade::sandbox
