#include <linux/magic.h>
#include <sys/vfs.h>

#include "jobs/doctor/doctor.h"

namespace stockade::doctor {

Finding check_state_folder(const std::string& folder) {
  struct statfs system{};
  if (statfs(folder.c_str(), &system) != 0 ||
      (std::cmp_not_equal(system.f_type, TMPFS_MAGIC) && std::cmp_not_equal(system.f_type, RAMFS_MAGIC)))
    return {"state_folder", Health::ok, str("{} is not in memory", folder), ""};
  return {"state_folder", Health::warning,
          str("{} is in memory, so scratch on disk, which every trial has, counts against --memory", folder),
          "Set state_folder in the configuration to a folder on a disk."};
}

}  // namespace stockade::doctor
