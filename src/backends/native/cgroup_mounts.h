// Where this process is in each cgroup hierarchy, as folders.
#pragma once

#include "base/text.h"

namespace stockade::native {

struct CgroupMount {
  bool unified = false;
  Words controllers;  // v1 only
  std::string mount_point;
  std::string mount_root;  // the group that the mount point shows
  std::string own_group;   // this process's, as /proc/self/cgroup has it

  bool has(std::string_view controller) const { return contains(controllers, controller); }

  // The folder of a group, or "" if this mount does not reach it.
  std::string folder_of(std::string_view group) const;
};

// From the text of /proc/self/cgroup alone, so without the mount points.
std::vector<CgroupMount> parse_cgroups(std::string_view cgroup);

// From that and the text of /proc/self/mountinfo.
std::vector<CgroupMount> parse_cgroup_mounts(std::string_view cgroup, std::string_view mountinfo);
std::vector<CgroupMount> own_cgroup_mounts();

}  // namespace stockade::native
