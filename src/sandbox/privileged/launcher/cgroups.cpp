#include "sandbox/privileged/launcher/cgroups.h"

#include <sys/sysinfo.h>

namespace stockade::sandbox {
namespace {

constexpr std::string_view command_prefix = "run";

Result<void> enforcing(Limit limit, Result<void> result) {
  return with_kind(ErrorKind::limit_unenforceable,
                   with_context(str("cannot limit {}", name(limit)), std::move(result)));
}

Result<void> prepare_memory(const CgroupVersion& version, int group, bool must_count_swap, CgroupFds& files) {
  TRY(open_into(files, CgroupFile::memory_stat, group, "memory.stat"));
  TRY(version.prepare_memory(group, files));
  // A group that cannot count swap is as good as one that can, on a host that has none.
  auto forbidden = version.forbid_swap(group);
  if (forbidden || !must_count_swap) return {};
  forbidden.error().remedy = "Boot with swapaccount=1, turn swap off, or accept it with --waive memory.";
  return forbidden;
}

Result<void> prepare_pids(int box, int group, bool commands_share_box, CgroupFds& files) {
  if (commands_share_box) {
    TRY(open_into(files, CgroupFile::pids_max, group, "pids.max", O_WRONLY));
    TRY(if_present(open_into(files, CgroupFile::box_pids_peak, box, "pids.peak")));
    TRY(if_present(open_into(files, CgroupFile::box_pids_events, box, "pids.events.local")));
  }
  TRY(open_into(files, CgroupFile::pids_events, group, "pids.events"));
  return if_present(open_into(files, CgroupFile::pids_peak, group, "pids.peak"));
}

Result<void> limit_group(const Hierarchy& uses, const CgroupVersion& version, int group, const Limits& limits,
                         NetworkMode network) {
  if (uses.memory) TRY(enforcing(Limit::memory, version.limit_memory(group, limits.memory, network)));
  if (uses.pids) TRY(enforcing(Limit::processes, write_number(group, "pids.max", limits.processes)));
  return {};
}

}  // namespace

Result<void> Cgroups::make(const NativePlan& plan) {
  plan_ = &plan;
  struct sysinfo host{};
  must_count_swap_ = !plan.memory_waived && (sysinfo(&host) != 0 || host.totalswap > 0);
  for (const Hierarchy& hierarchy : plan.hierarchies)
    TRY(with_kind(ErrorKind::limit_unenforceable, with_context(hierarchy.parent, add(hierarchy))));
  return {};
}

Result<void> Cgroups::add(const Hierarchy& hierarchy) {
  Fd parent = TRY(open_folder(hierarchy.parent));
  OwnedFolder box = TRY(make_locked_folder(parent.get()));
  auto version = hierarchy.unified ? make_cgroup_v2() : make_cgroup_v1();
  TRY(version->prepare_box(parent.get(), box.fd(), hierarchy, *plan_));
  groups_.push_back({hierarchy, std::move(parent), std::move(box), std::move(version)});
  return {};
}

// Taking a folder is enough: each is removed as it goes out of scope, the inner ones first.
void Cgroups::sweep() const {
  for (const BoxGroup& box : groups_) {
    for (const OwnedFolder& left : abandoned_folders(box.parent.get())) {
      for (const std::string& name : list_folder(left.fd()).value_or(Words())) {
        if (name.starts_with(command_prefix)) best_effort(OwnedFolder::take(left.fd(), name));
      }
    }
  }
}

void Cgroups::try_remove() {
  for (BoxGroup& box : groups_) box.folder.try_remove();
}

Result<CommandCgroups> Cgroups::make_for_command() const {
  const bool shared = plan_->lifetime.commands_share_box();
  CommandCgroups command{.name = str("{}{}", command_prefix, shared ? random_name() : "")};
  for (const auto& [uses, parent, folder, version] : groups_) {
    int group = folder.fd();
    if (shared || uses.memory || (uses.pids && (uses.unified || plan_->lifetime.cgroups == Scope::command)))
      group =
          command.made.emplace_back(TRY(with_context(uses.parent, OwnedFolder::make(group, command.name))))
              .fd();
    if (uses.memory)
      TRY(enforcing(Limit::memory, prepare_memory(*version, group, must_count_swap_, command.files)));
    if (uses.memory && shared)
      TRY(enforcing(Limit::memory, version->prepare_shared_memory(folder.fd(), command.files)));
    if (uses.pids) TRY(enforcing(Limit::processes, prepare_pids(folder.fd(), group, shared, command.files)));
    TRY(version->prepare_command(group, uses, *plan_, command.files));
    command.groups.push_back(group);
  }
  return command;
}

Result<void> Cgroups::limit_box(const Limits& limits) const {
  for (const auto& [uses, parent, folder, version] : groups_) {
    if (uses.cpu)
      TRY(enforcing(Limit::cpus, version->limit_cpus(folder.fd(), limits.millicpus * cpu_period / 1000)));
    if (plan_->lifetime.commands_share_box())
      TRY(limit_group(uses, *version, folder.fd(), limits, plan_->network));
  }
  return {};
}

std::string Cgroups::activity() const {
  std::string used;
  for (const auto& [uses, parent, folder, version] : groups_) {
    if (uses.pids && read_setting("pids.current", folder.fd()) == "0") return "";
    if (uses.cpuacct || uses.unified)
      used += read_setting(uses.unified ? "cpu.stat" : "cpuacct.usage", folder.fd());
  }
  return used.empty() ? random_name() : used;
}

Words Cgroups::threads() const {
  Words ids;
  if (groups_.empty()) return ids;
  const BoxGroup& box = groups_.front();
  for (const std::string& command : list_folder(box.folder.fd()).value_or(Words())) {
    const std::string listed =
        read_file(command + (box.uses.unified ? "/cgroup.threads" : "/tasks"), box.folder.fd()).value_or("");
    for (const std::string_view id : split(listed, '\n')) ids.emplace_back(id);
  }
  return ids;
}

Result<void> Cgroups::limit_command(const CommandCgroups& command, const Limits& limits) const {
  // A shared box's own group counts the network's buffers.
  const NetworkMode network = plan_->lifetime.commands_share_box() ? NetworkMode::none : plan_->network;
  for (size_t i = 0; i < groups_.size(); ++i)
    TRY(limit_group(groups_[i].uses, *groups_[i].version, command.groups[i], limits, network));
  return {};
}

}  // namespace stockade::sandbox
