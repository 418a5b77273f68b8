// The warden of a container that lasts. Its commands overlap, and each has a stream of its own.
#include "sandbox/container/container.h"

#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "protocol/multiplexer.h"
#include "sandbox/container/lasting_meter.h"
#include "sandbox/container/program_setup.h"
#include "sandbox/container/shared_meter.h"
#include "sandbox/privileged/disk/lasting_disk.h"
#include "sandbox/warden/shared_box.h"

namespace stockade::sandbox {
namespace {

// The root, and the volumes that its image declares.
std::vector<Fd> writable_file_systems() {
  std::vector<Fd> folders;
  const std::string mounts = read_setting("/proc/self/mountinfo");
  for (const std::string_view line : split(mounts, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() < 6 || fields[5].starts_with("ro")) continue;
    const std::string place = unescape_mount_path(fields[4]);
    if (std::ranges::any_of(names("/proc", "/sys", "/dev"), std::bind_front(is_within, place))) continue;
    if (auto folder = open_folder(place)) folders.push_back(std::move(*folder));
  }
  return folders;
}

class LastingContainer : Immovable {
 public:
  LastingContainer(Link& owner, const ContainerPlan& plan, CgroupCounters groups)
      : owner_(&owner), plan_(&plan), groups_(std::move(groups)) {}

  Result<void> serve() {
    Init init(TRY(set_up()), TRY(Reaper::open()));
    LastingDisk disk(DiskUsage::of_root(root_.get(), [this] { return measure_changes(); }),
                     plan_->limits.disk);
    TRY(expect<Launch>(*owner_, "the owner"));
    owner_->send(Ready{});

    Multiplexer streams(*owner_);
    PendingCommands pending;
    while (!owner_->ended()) {
      Poll poll;
      streams.watch(poll);
      pending.watch(poll);
      if (!init.is_idle()) poll.wake_by(next_look_);
      TRY(init.run_once(poll));
      if (Clock::now() >= next_look_) TRY(keep_limits(init, disk));
      pending.advance(poll);
      for (Fd& stream : TRY(streams.pump(poll))) {
        TRY(keep_limits(init, disk));  // or the new command could be stopped for what the last one wrote
        pending.add(std::move(stream), std::bind_front(&LastingContainer::start, this, std::ref(init)));
      }
    }
    return {};
  }

 private:
  Result<WardenSetup> set_up() {
    TRY(inspect_container(*plan_, true));
    image_ = {images_variables(), TRY(real_path(".")), plan_->images_user};
    if (image_.user.empty()) image_.user = read_setting(path_from(tools_folder, images_user_file));
    TRY(sys(chdir("/"), "leave the working directory"));
    root_ = TRY(open_folder("/"));
    proc_ = TRY(open_folder("/proc"));
    intercepted_calls_ = intercept_calls(Scratch::disk, false).value_or(Fd());
    return WardenSetup{.shares_cgroups = true,
                       .intercepted_calls = intercepted_calls_.get(),
                       .lasts = true,
                       .writable_root = TRY(open_folder("/"))};
  }

  // The layer that holds the changes cannot be seen from inside, but no program can set a file's change time.
  TreeSize measure_changes() const {
    TreeSize all;
    for (const Fd& folder : file_systems_) all.add(measure_tree(folder.get(), UINT64_MAX, began_));
    return all;
  }

  // A Pod has no limit on processes of its own, and root is exempt from RLIMIT_NPROC.
  Result<void> keep_limits(Init& init, LastingDisk& disk) {
    if (TRY(disk.is_far_over_limit(proc_.get()))) init.stop_all_for(Limit::disk);
    const bool is_sampled = includes(plan_->waived, Limit::processes);
    if (is_sampled && groups_.number(CgroupFile::pids_current) > plan_->limits.processes + 1)
      init.stop_all_for(Limit::processes);
    next_look_ = Clock::now() + DiskUsage::shortest_interval;
    return {};
  }

  void start(Init& init, const std::shared_ptr<Link>& stream, Start start) {
    apply_image(image_, start);
    const uint32_t serial = ++last_serial_;
    const auto enter_box = [serial]() -> Result<void> {
      TRY(offer_to_oom_killer());
      return set_process_mark(serial);
    };
    const ProgramSetup program{
        .enter_box = enter_box, .has_cpu_quota = true, .capabilities = plan_->capabilities};
    auto command = prepare_shared(init, *stream, start, program, {.mark = process_mark(serial)});
    if (!command && command.error().code == EAGAIN &&
        groups_.number(CgroupFile::pids_current) > plan_->limits.processes)
      command = invalid("the box has all the {} processes that it may have", plan_->limits.processes);
    init.add(stream, std::move(start), std::move(command), std::make_shared<LastingMeter>(groups_));
  }

  Link* owner_;
  const ContainerPlan* plan_;
  CgroupCounters groups_;
  ImageSettings image_;
  std::vector<Fd> file_systems_ = writable_file_systems();
  Fd root_;
  Fd proc_;
  Fd intercepted_calls_;
  timespec began_ = file_systems_time();
  Clock::time_point next_look_;
  uint32_t last_serial_ = 0;
};

}  // namespace

Result<void> serve_lasting_container(Link& owner, const ContainerPlan& plan) {
  auto groups = open_container_cgroups();
  if (!groups)
    return fail(ErrorKind::unsupported, "a box that lasts must see its cgroups, which this runtime hides")
        .advise("Leave out --runtime.");
  return LastingContainer(owner, plan, std::move(*groups)).serve();
}

}  // namespace stockade::sandbox
