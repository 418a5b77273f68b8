#include "backends/native/cgroup_parents.h"

#include "base/file.h"
#include "base/path.h"

namespace stockade::native {
namespace {

struct Controller {
  Limit limit;
  std::string_view name;
  bool Hierarchy::* used;
};

constexpr std::array controllers{Controller{Limit::memory, "memory", &Hierarchy::memory},
                                 Controller{Limit::processes, "pids", &Hierarchy::pids},
                                 Controller{Limit::cpus, "cpu", &Hierarchy::cpu},
                                 Controller{Limit::cpu_time, "cpuacct", &Hierarchy::cpuacct}};

// The configured root is a group's name, or its folder on this mount.
std::string folder_for(const CgroupMount& mount, const std::string& root) {
  if (root.empty()) return mount.folder_of(mount.own_group);
  const std::string normal = normal_path(root);
  return is_within(normal, mount.mount_point) ? normal : mount.folder_of(normal);
}

std::vector<std::string_view> controllers_not_on_v1(const std::vector<CgroupMount>& all) {
  std::vector<std::string_view> rest;
  for (const Controller& controller : controllers) {
    const bool on_v1 =
        std::ranges::any_of(all, [&](const CgroupMount& each) { return each.has(controller.name); });
    if (!on_v1 && controller.limit != Limit::cpu_time) rest.push_back(controller.name);
  }
  return rest;
}

}  // namespace

CgroupParents::CgroupParents(const std::string& root) {
  for (const Controller& controller : controllers) {
    missing_[controller.limit] = {
        .message = str("no cgroup file system with the {} controller is mounted", controller.name),
        .remedy = "Mount one at /sys/fs/cgroup; a container needs it writable"};
  }
  const std::vector<CgroupMount> mounts = own_cgroup_mounts();
  // The unified hierarchy first: it counts CPU time with no controller, which spares one of v1's.
  if (const auto unified = std::ranges::find_if(mounts, &CgroupMount::unified); unified != mounts.end())
    use_unified(*unified, root, mounts);
  for (const CgroupMount& mount : mounts) {
    if (!mount.unified) use_v1(mount, root);
  }
}

bool CgroupParents::may_move_us() {
  return !controllers_not_on_v1(parse_cgroups(read_setting("/proc/self/cgroup"))).empty();
}

void CgroupParents::adopt(Hierarchy hierarchy) {
  for (const Controller& controller : controllers) {
    if (hierarchy.*controller.used) missing_.erase(controller.limit);
  }
  hierarchies_.push_back(std::move(hierarchy));
}

void CgroupParents::use_unified(const CgroupMount& mount, const std::string& root,
                                const std::vector<CgroupMount>& all) {
  const std::vector<std::string_view> wanted = controllers_not_on_v1(all);
  const Delegation& delegation = delegation_.emplace(mount, folder_for(mount, root), !root.empty(), wanted);

  Hierarchy hierarchy{.parent = delegation.folder(), .unified = true};
  for (const Controller& controller : controllers) {
    const bool counts_time = controller.limit == Limit::cpu_time;
    if (!counts_time && !contains(wanted, controller.name)) continue;
    const auto usable = delegation.check(counts_time ? "" : controller.name);
    hierarchy.*controller.used = usable.has_value();
    if (!usable) missing_[controller.limit] = usable.error();
  }
  if (hierarchy.cpuacct) adopt(std::move(hierarchy));
}

void CgroupParents::use_v1(const CgroupMount& mount, const std::string& root) {
  Hierarchy hierarchy{.parent = folder_for(mount, root)};
  bool useful = false;
  for (const Controller& controller : controllers) {
    if (!mount.has(controller.name) || !missing_.contains(controller.limit)) continue;
    const auto usable = check_writable(hierarchy.parent);
    hierarchy.*controller.used = usable.has_value();
    useful = useful || usable;
    if (!usable) missing_[controller.limit] = usable.error();
  }
  if (useful) adopt(std::move(hierarchy));
}

Result<std::vector<Hierarchy>> CgroupParents::hierarchies(const std::vector<Limit>& waived) const {
  std::vector<std::string_view> limits;
  const Error* cause = nullptr;
  for (const Controller& controller : controllers) {
    if (!missing_.contains(controller.limit) || includes(waived, controller.limit)) continue;
    limits.push_back(name(controller.limit));
    if (cause == nullptr) cause = &missing_.at(controller.limit);
  }
  if (cause == nullptr) return hierarchies_;
  return fail(ErrorKind::limit_unenforceable, "cannot limit {}: {}", join(limits, ", "), cause->message)
      .advise("{}; or accept weaker limits with --waive {}.", cause->remedy, join(limits, " --waive "));
}

}  // namespace stockade::native
