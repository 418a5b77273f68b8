#include "frontends/server/memory_plan.h"

#include "backends/native/cgroup_mounts.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

namespace stockade::server {

MemoryPlan plan_memory(Bytes largest_body, size_t jobs) {
  const Bytes unit = std::max(largest_body, 32_MiB);
  return {.http = {.largest_body = largest_body, .for_requests = 6 * unit, .for_replies = 2 * unit},
          .for_running = std::max(10 * unit, jobs * 10_MiB),
          .most_json_values = unit / 16};
}

Bytes memory_for_boxes() {
  Bytes most = host_memory();
  for (const native::CgroupMount& mount : native::own_cgroup_mounts()) {
    const char* file = mount.unified ? "memory.max" : "memory.limit_in_bytes";
    for (std::string folder = mount.folder_of(mount.own_group);
         !folder.empty() && folder != "/" && is_within(folder, mount.mount_point); folder = parent_of(folder))
      most = std::min(most, to_number(read_setting(path_from(folder, file))).value_or(most));
  }
  return most / 4 * 3;
}

}  // namespace stockade::server
