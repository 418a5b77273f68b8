#include "backend/native/native.h"

#include <unistd.h>

#include "backend/native/cgroup_home.h"
#include "backend/native/layout.h"
#include "backend/native/site.h"
#include "base/file.h"
#include "base/path.h"

namespace stockade {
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
Result<std::optional<IdRange>> choose_ids(const NativeSettings& settings) {
  const auto kernel_file = look_at("/proc/sys/kernel");
  const bool is_host_root = !kernel_file || kernel_file->st_uid == geteuid();
  if (geteuid() == 0 && is_mapped(settings.ids, "/proc/self/uid_map") &&
      is_mapped(settings.ids, "/proc/self/gid_map"))
    return settings.ids;
  if (geteuid() != 0 && !(kernel_file && is_host_root)) return std::nullopt;
  if (!is_host_root && !settings.ids_stated) return std::nullopt;
  return Failure(
      {ErrorKind::isolation_unavailable,
       str("user IDs {} to {} do not exist in this user namespace, and a box is never the host's root",
           settings.ids.first, settings.ids.first + settings.ids.count - 1),
       "Set first_id and id_count in the configuration to a range in /proc/self/uid_map."});
}

class NativeBackend : public Backend {
 public:
  NativeBackend(NativeSettings settings, std::optional<IdRange> ids)
      : settings_(std::move(settings)), ids_(ids), cgroups_(settings_.cgroup_root) {}

  std::string_view name() const override { return "native"; }

  Result<std::unique_ptr<Site>> open(const Policy& policy, Source* inputs) const override {
    // First, so that the launcher loads while the plan is made.
    auto site = TRY(NativeSite::launch(settings_.warden, settings_.pass_descriptors));
    Plan plan = TRY(lay_out(policy, inputs != nullptr));
    plan.hierarchies = TRY(cgroups_.hierarchies(policy.waived));
    plan.memory_waived = includes(policy.waived, Limit::memory);
    plan.ids = ids_;
    plan.network = policy.network;
    plan.scratch = policy.scratch;
    plan.keep_scratch = policy.keep_scratch;
    plan.single_run = policy.single_run;
    plan.state_folder = settings_.state_folder;
    TRY(site->build(std::move(plan), inputs));
    return std::unique_ptr<Site>(std::move(site));
  }

 private:
  NativeSettings settings_;
  std::optional<IdRange> ids_;
  CgroupHome cgroups_;
};

}  // namespace

Result<std::unique_ptr<Backend>> make_native_backend(NativeSettings settings) {
  if (settings.warden.empty()) {
    settings.warden =
        path_from(TRY(as(ErrorKind::isolation_unavailable, own_folder(), "Mount /proc.")), "stockade-warden");
  }
  const auto ids = TRY(choose_ids(settings));
  return std::unique_ptr<Backend>(std::make_unique<NativeBackend>(std::move(settings), ids));
}

}  // namespace stockade
