#pragma once

#include <sys/stat.h>

#include "warden/post.h"

namespace stockade {

// Makes a detached mount show the files of `owner`'s user and group as the box's, and store the box's as
// theirs. Fails on a file system that cannot, such as overlayfs, NFS, or tmpfs before Linux 6.3.
Result<void> present_as_own(const Fd& tree, const struct stat& owner, const Identity& box);

}  // namespace stockade
