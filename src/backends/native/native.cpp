#include "backends/native/native.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <mutex>

#include "backends/native/cgroup_parents.h"
#include "backends/native/mount_layout.h"
#include "backends/native/native_box.h"
#include "backends/native/subordinate_ids.h"
#include "base/file.h"
#include "base/path.h"
#include "box/direct_streams.h"
#include "box/seccomp/filter.h"

namespace stockade::native {
namespace {

bool is_mapped(const IdRange& ids, const std::string& map_file) {
  const std::string map = read_setting(map_file);
  return std::ranges::any_of(split(map, '\n'), [&](std::string_view line) {
    const auto fields = split(line, ' ');
    const uint64_t first = to_number(fields.front()).value_or(UINT32_MAX);
    return first <= ids.first &&
           uint64_t{ids.first} + ids.count <= first + to_number(fields.back()).value_or(0);
  });
}

// Root of a user namespace is an ordinary user to the host, and can be the box as any other would.
Result<std::optional<IdRange>> choose_ids(const Settings& settings) {
  const auto kernel_file = lstat_at("/proc/sys/kernel");
  const bool is_host_root = !kernel_file || kernel_file->st_uid == geteuid();
  if (geteuid() == 0 && is_mapped(settings.ids, "/proc/self/uid_map") &&
      is_mapped(settings.ids, "/proc/self/gid_map"))
    return settings.ids;
  if (geteuid() != 0 && !(kernel_file && is_host_root)) return std::nullopt;
  if (!is_host_root && !settings.ids_stated) return std::nullopt;
  return fail(ErrorKind::isolation_unavailable,
              "user IDs {} to {} do not exist in this user namespace, and a box is never the host's root",
              settings.ids.first, settings.ids.first + settings.ids.count - 1)
      .advise("Set first_id and id_count in the configuration to a range in /proc/self/uid_map.");
}

void drop_cpu_quota(std::vector<Hierarchy>& hierarchies) {
  for (Hierarchy& each : hierarchies) each.cpu = false;
  std::erase_if(hierarchies,
                [](const Hierarchy& each) { return !each.memory && !each.pids && !each.cpuacct; });
}

// A fork server must be able to start the process IDs again. Root in a container often may not.
bool can_choose_pids() {
  return lstat_at("/proc/sys/kernel/ns_last_pid") &&
         (geteuid() != 0 || prctl(PR_CAPBSET_READ, CAP_CHECKPOINT_RESTORE) == 1);
}

// Whether an unprivileged warden could measure the box's commands, and wholly undo what each of them did.
bool suits_resident_warden(const BoxSpec& spec, const NativePlan& plan) {
  const auto has = [&](auto controller) { return std::ranges::any_of(plan.hierarchies, controller); };
  const auto is_in_scratch = [&](const std::string& path) {
    return std::ranges::any_of(plan.scratch_folders, std::bind_front(is_within, parent_of(path)));
  };
  const bool has_cgroups = has(&Hierarchy::memory) && has(&Hierarchy::pids) &&
                           (has(&Hierarchy::cpuacct) || has(&Hierarchy::unified));
  const auto is_own_tmpfs = [&](const Node& node) {
    return node.kind == NodeKind::file_system && node.source == "tmpfs" && plan.scratch_folders.empty();
  };
  const bool has_plain_files = plan.scratch == Scratch::memory && !plan.quota &&
                               std::ranges::all_of(plan.over_scratch, is_own_tmpfs) &&
                               std::ranges::none_of(plan.scratch_folders, is_in_scratch);
  // Any other filter could refuse the fork server's own calls, or let a program leave something elsewhere.
  const bool has_usual_filter = !spec.syscalls.profile && !spec.syscalls.keyrings &&
                                spec.confinement.pinned_cpus.empty() && spec.confinement.memory_nodes.empty();
  return spec.lifetime.namespaces == Scope::command && spec.lifetime.cgroups == Scope::command &&
         has_cgroups && has_plain_files && has_usual_filter && !spec.confinement.takes_terminal &&
         plan.network != NetworkMode::host && can_choose_pids();
}

// Where commands overlap, one can execute /proc/self/exe while another takes hold of that file. A box that
// has the caller's ID could then change the caller's own warden, so it gets a copy.
Result<Fd> copy_if_callers(const std::string& warden) {
  const auto file = stat_of(warden);
  if (geteuid() == 0 || !file || file->st_uid != geteuid()) return Fd();
  return make_input_file(*fd_source(TRY(open_file(warden, O_RDONLY))));
}

class NativeBackend : public Backend {
 public:
  NativeBackend(Settings settings, std::string warden)
      : settings_(std::move(settings)), warden_(std::move(warden)) {
    if (CgroupParents::may_move_us()) host();
  }

  std::string_view name() const override { return "native"; }

  Capabilities capabilities() const override {
    return {.is_local = true,
            .uses_host_files = true,
            .uses_image_store = true,
            .reads_image_labels = true,
            .has_private_loopback = can_raise_loopback_,
            .can_disable_loopback = true,
            .passes_descriptors = settings_.pass_descriptors,
            .keeps_python_warm = true,
            .replaces_inputs = true};
  }

  std::string identify(const Image& image) const override {
    const auto stored = store_.find(image.name);
    return stored ? stored->id() : image.name;
  }

  std::optional<ImageSettings> settings_of(const Image& image) const override {
    const auto stored = store_.find(image.name);
    return stored ? std::optional(stored->settings()) : std::nullopt;
  }

  Result<void> check_can_last(const BoxSpec& /*spec*/) const override {
    TRY(host().cgroups.hierarchies({Limit::cpus}));
    return {};
  }

  std::string alternative(const BoxSpec& spec, const Limits& limits) const override {
    return settings_.alternative ? settings_.alternative(spec, limits) : "";
  }

  Result<void> remove_snapshot(const std::string& name) const override {
    const images::StoredImage snapshot = TRY(store_.find(name));
    TRY(store_.remove(name));
    TRY(store_.set_unused_aside(Words{snapshot.layers.back()}));
    return {};
  }

  Result<std::unique_ptr<BoxHandle>> open(const BoxSpec& spec, Source* inputs) const override {
    if (!settings_.waiting_name.empty() && inputs == nullptr) return open_waiting(spec);
    return open_warm_or_cold(spec, inputs, warden_, settings_.state_folder,
                             std::bind_front(&NativeBackend::open_with, this, std::cref(spec)));
  }

 private:
  Result<std::unique_ptr<NativeBox>> open_with(const BoxSpec& spec, Process::Command launcher,
                                               Source* inputs) const {
    const Fd copy = TRY(spec.lifetime.commands_share_box() ? copy_if_callers(warden_) : Fd());
    if (copy) launcher.arguments.front() = str("/proc/{}/fd/{}", getpid(), copy.get());
    // First, so that the launcher loads while the plan is made.
    auto handle = STEP("owner: start the launcher", NativeBox::launch(std::move(launcher), spec.lifetime));
    NativePlan plan = TRY(plan_for(spec, inputs != nullptr));
    if (const Image* image = spec.root.image()) {
      images::StoredImage stored = TRY(store_.find(image->name));
      TRY(images::check_labels(part_of(stored.config, "/Labels"), *image));
      plan.image = {TRY(store_.location()), stored.layers, image->is_writable};
      handle->note_image(store_, std::move(stored));
    }
    if (may_leave_boxes()) handle->allow_leaving();
    TRY(handle->build(std::move(plan), inputs));
    return handle;
  }

  Result<std::unique_ptr<BoxHandle>> open_waiting(const BoxSpec& spec) const {
    KeeperClient keeper(settings_.waiting_name, warden_);
    NativePlan plan = TRY(plan_for(spec, false));
    plan.owner_may_leave = true;
    std::string key = key_for_waiting(plan);
    std::unique_ptr<NativeBox> handle;
    if (auto kept = keeper.take(key)) {
      handle = NativeBox::resume(std::move(*kept), plan);
    } else {
      handle = TRY(NativeBox::launch(cold_launcher(warden_), spec.lifetime));
      TRY(handle->build(std::move(plan), nullptr));
    }
    if (may_leave_boxes()) handle->allow_waiting(std::move(keeper), std::move(key));
    return handle;
  }

  bool may_leave_boxes() const { return !host().cgroups.must_outlive_boxes() && orphans_are_reaped(); }

  Result<NativePlan> plan_for(const BoxSpec& spec, bool has_inputs) const {
    NativePlan plan = STEP("owner: lay out the root", lay_out(spec, has_inputs, warden_));
    // Only cgroups can tell apart the commands that share a box.
    const auto waived =
        spec.lifetime.commands_share_box() ? std::vector{Limit::cpus} : spec.confinement.waived;
    plan.hierarchies = STEP("owner: find the cgroups", host().cgroups.hierarchies(waived));
    plan.memory_waived = includes(waived, Limit::memory);
    plan.ids = TRY(host().ids);
    plan.identity = spec.identity;
    plan.capabilities = capabilities_for(spec);
    plan.network = spec.network.mode;
    plan.opens_low_ports = spec.lifetime.commands_share_box() || !spec.network.name_server.empty();
    plan.intercepts_calls = spec.confinement.intercepts_calls;
    plan.ends_at_oom = spec.confinement.ends_at_oom;
    plan.lifetime = spec.lifetime;
    plan.owner_may_leave = spec.lifetime.serves_one_command();
    plan.verbose = step_listener != nullptr;
    plan.state_folder = settings_.state_folder;
    if (!spec.confinement.limits_cpus) drop_cpu_quota(plan.hierarchies);
    if (suits_resident_warden(spec, plan)) plan.filter = TRY(filter_for(spec, true));
    if (spec.identity.has_root() && plan.ids && !settings_.ids_stated &&
        is_mapped(wide_range, "/proc/self/uid_map"))
      plan.ids = wide_range;
    const bool needs_ids =
        spec.identity.has_root() || spec.identity.role != Role::none || spec.identity.serial;
    if (needs_ids && !plan.ids) TRY(plan_subordinates(plan));
    return plan;
  }

  struct Host {
    explicit Host(const Settings& settings) : ids(choose_ids(settings)), cgroups(settings.cgroup_root) {}

    Result<std::optional<IdRange>> ids;
    CgroupParents cgroups;
  };

  // Examines the host on first use, so that this overlaps with the start of a launcher.
  const Host& host() const {
    const std::scoped_lock lock(mutex_);
    return host_ ? *host_ : host_.emplace(settings_);
  }

  Settings settings_;
  std::string warden_;
  images::Store store_{settings_.image_folder};
  // An ordinary user gets the capability in a user namespace. Root in a container often lacks it.
  bool can_raise_loopback_ = geteuid() != 0 || prctl(PR_CAPBSET_READ, CAP_NET_ADMIN) == 1;
  mutable std::mutex mutex_;
  mutable std::optional<Host> host_;
};

}  // namespace

Result<std::unique_ptr<Backend>> make_backend(Settings settings) {
  return std::make_unique<NativeBackend>(std::move(settings), TRY(find_warden()));
}

// No box has an empty key.
void end_waiting_box(const std::string& name) { KeeperClient(name, "").take(""); }

}  // namespace stockade::native
