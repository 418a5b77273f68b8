#include "backends/docker/host_mounts.h"

#include "base/file.h"
#include "base/path.h"
#include "box/shared_folder.h"

namespace stockade::docker {
namespace {

Failure closed_to_box(const Mount& mount, const std::string& source, Role role) {
  return fail(ErrorKind::unsupported,
              "{}: the docker backend cannot let a box {} {}, which is closed to others",
              mount.writable ? "rw" : "ro", mount.writable ? "write in" : "read", source)
      .advise("{}", role != Role::none ? "Open it with chmod: this box has a user ID of its own."
                                       : str("Give it to an ordinary user, open it with chmod, or use {}.",
                                             mount.writable ? "--copy-out" : "--copy-in"));
}

}  // namespace

Result<std::optional<User>> user_for_mounts(const BoxSpec& spec) {
  std::optional<User> user;
  for (const Mount& mount : spec.root.mounts) {
    const std::string source = TRY(as_invalid(real_path(mount.source)));
    for (const std::string& secret : spec.root.hidden) {
      if (overlap(source, secret))
        return invalid("mounting {} would show {}, which must stay out of the box", source, secret);
    }
    if (mount.writable) TRY(check_no_setuid(source));

    const auto status = TRY(stat_of(source));
    const bool open = is_open_to_all(status, mount.writable);
    const bool can_be_owner = spec.identity.role == Role::none && status.st_uid != 0 && status.st_gid != 0 &&
                              (!user || user->uid == status.st_uid);
    if (can_be_owner && (mount.writable || !open)) {
      user = {status.st_uid, status.st_gid};
    } else if (!open) {
      return closed_to_box(mount, source, spec.identity.role);
    }
  }
  return user;
}

}  // namespace stockade::docker
