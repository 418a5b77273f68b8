#include "backends/landlock/landlock.h"

#include "backends/native/mount_layout.h"
#include "backends/native/native_box.h"
#include "box/seccomp/filter.h"

namespace stockade::landlock {
namespace {

Failure lacks(std::string_view key, std::string_view what) {
  return fail(ErrorKind::unsupported, "{}: the landlock backend has no {}", key, what)
      .advise("Use the native backend, or --backend docker or kubernetes.");
}

Result<void> check_policy(const BoxSpec& spec) {
  if (spec.lifetime.commands_share_box()) return lacks("box", "boxes that last, and no root user in a box");
  if (spec.root.image() != nullptr) return lacks("image", "images");
  if (!std::holds_alternative<HostSystem>(spec.root.system))
    return lacks("rootfs", "root but the host's system");
  if (spec.identity.role != Role::none || spec.identity.serial)
    return lacks("trial", "user IDs but the caller's");
  if (spec.network.mode != NetworkMode::none) return lacks("network", "network, not even a loopback");
  if (spec.syscalls.profile) return lacks("seccomp", "profile but its own, on which its isolation rests");
  return {};
}

class LandlockBackend : public Backend {
 public:
  LandlockBackend(std::string state_folder, std::string warden)
      : state_folder_(std::move(state_folder)), warden_(std::move(warden)) {}

  std::string_view name() const override { return "landlock"; }

  Capabilities capabilities() const override {
    return {.is_local = true,
            .uses_host_files = true,
            .passes_descriptors = true,
            .keeps_python_warm = true,
            .replaces_inputs = true,
            .has_namespaces = false,
            .sampled_limits = {Limit::memory, Limit::cpus, Limit::disk}};
  }

  Result<void> check_can_last(const BoxSpec& spec) const override { return check_policy(spec); }
  Result<void> remove_snapshot(const std::string& /*name*/) const override {
    return lacks("image", "images");
  }

  Result<std::unique_ptr<BoxHandle>> open(const BoxSpec& spec, Source* inputs) const override {
    TRY(check_policy(spec));
    return native::open_warm_or_cold(spec, inputs, warden_, state_folder_,
                                     std::bind_front(&LandlockBackend::open_with, this, std::cref(spec)));
  }

 private:
  Result<std::unique_ptr<native::NativeBox>> open_with(const BoxSpec& spec, Process::Command warden,
                                                       Source* inputs) const {
    // First, so that the warden loads while the plan is made.
    auto handle =
        STEP("owner: start the warden", native::NativeBox::launch(std::move(warden), spec.lifetime));
    NativePlan plan = STEP("owner: lay out the root", native::lay_out(spec, inputs != nullptr, warden_));
    plan.uses_landlock = true;
    plan.lifetime = spec.lifetime;
    plan.filter = landlock_filter_for(spec);
    plan.owner_may_leave = spec.lifetime.serves_one_command() && native::orphans_are_reaped();
    plan.confinement = spec.confinement;
    plan.verbose = step_listener != nullptr;
    plan.state_folder = state_folder_;
    if (plan.owner_may_leave) handle->allow_leaving();
    TRY(handle->build(std::move(plan), inputs));
    return handle;
  }

  std::string state_folder_;
  std::string warden_;
};

}  // namespace

Result<std::unique_ptr<Backend>> make_backend(std::string state_folder) {
  return std::make_unique<LandlockBackend>(std::move(state_folder), TRY(native::find_warden()));
}

}  // namespace stockade::landlock
