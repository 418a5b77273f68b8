#include "backends/native/cgroup_mounts.h"

#include "base/file.h"
#include "base/path.h"

namespace stockade::native {
namespace {

// A later mount may cover an earlier one, so the last that reaches our group wins.
void find_mount(CgroupMount& hierarchy, std::span<const std::string_view> mount_lines) {
  for (const std::string_view line : mount_lines) {
    const size_t dash = line.find(hierarchy.unified ? " - cgroup2 " : " - cgroup ");
    if (dash == std::string_view::npos) continue;
    const auto options = split(line.substr(line.rfind(' ') + 1), ',');
    if (!hierarchy.unified && !contains(options, hierarchy.controllers.front())) continue;
    const auto fields = split(line.substr(0, dash), ' ');
    if (fields.size() < 5 || !is_within(hierarchy.own_group, unescape_mount_path(fields[3]))) continue;
    hierarchy.mount_root = unescape_mount_path(fields[3]);
    hierarchy.mount_point = unescape_mount_path(fields[4]);
  }
}

}  // namespace

std::string CgroupMount::folder_of(std::string_view group) const {
  if (!is_within(group, mount_root) || is_within(group, "/..")) return "";
  return normal_path(str("{}/{}", mount_point, group.substr(mount_root.size())));
}

std::vector<CgroupMount> parse_cgroups(std::string_view cgroup) {
  std::vector<CgroupMount> mounts;
  for (const std::string_view line : split(cgroup, '\n')) {  // number:controllers:group
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (first == std::string_view::npos || second == std::string_view::npos) continue;
    const auto listed = split(line.substr(first + 1, second - first - 1), ',');
    mounts.push_back({.unified = listed.empty(),
                      .controllers = {listed.begin(), listed.end()},
                      .own_group = std::string(line.substr(second + 1))});
  }
  return mounts;
}

std::vector<CgroupMount> parse_cgroup_mounts(std::string_view cgroup, std::string_view mountinfo) {
  const auto mount_lines = split(mountinfo, '\n');
  std::vector<CgroupMount> mounts = parse_cgroups(cgroup);
  for (CgroupMount& hierarchy : mounts) find_mount(hierarchy, mount_lines);
  std::erase_if(mounts, [](const CgroupMount& hierarchy) { return hierarchy.mount_point.empty(); });
  return mounts;
}

std::vector<CgroupMount> own_cgroup_mounts() {
  return parse_cgroup_mounts(read_setting("/proc/self/cgroup"), read_setting("/proc/self/mountinfo"));
}

}  // namespace stockade::native
