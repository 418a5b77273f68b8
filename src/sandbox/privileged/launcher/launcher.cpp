#include "sandbox/privileged/launcher/launcher.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/step_timer.h"
#include "base/tree.h"
#include "sandbox/privileged/disk/lasting_disk.h"
#include "sandbox/privileged/disk/polled_quota.h"
#include "sandbox/privileged/launcher/cgroups.h"
#include "sandbox/privileged/launcher/disk_quota.h"
#include "sandbox/privileged/launcher/handover.h"
#include "sandbox/privileged/launcher/helper_thread.h"
#include "sandbox/privileged/launcher/image_root.h"
#include "sandbox/privileged/launcher/layer_copy.h"
#include "sandbox/privileged/launcher/mounts.h"
#include "sandbox/privileged/launcher/pause.h"
#include "sandbox/privileged/launcher/root_filesystem.h"
#include "sandbox/privileged/launcher/user_ids.h"
#include "sandbox/privileged/launcher/warden_start.h"

namespace stockade::sandbox {
namespace {

void report_failure(Link& stream, const Result<void>& result) {
  if (result) return;
  stream.send(Fault{result.error()});
  stream.drain();
}

Result<Fd> read_only_view(const Fd& folder) {
  Fd tree = TRY(copy_tree(folder.get(), "."));
  TRY(restrict_tree(tree, inert | MOUNT_ATTR_RDONLY));
  return tree;
}

class Launcher {
 public:
  Launcher(Link& owner, NativePlan& plan, UidLease lease, Interpreter* interpreter)
      : owner_(&owner), plan_(&plan), interpreter_(interpreter), lease_(std::move(lease)) {}

  Result<void> serve() {
    TRY(set_up_box());
    TRY(plan_->lifetime.commands_share_box() ? serve_shared_box() : serve_in_turn());
    warden_ = {};
    TRY(image_.state().clean_up());
    return state_.clean_up();
  }

 private:
  Result<void> serve_in_turn() {
    while (const auto launch = TRY(next_launch())) {
      TRY(start_command(*launch));
      TRY(wait_for_warden());
      end_warden();
      if (plan_->lifetime.serves_one_command()) break;
      next_cgroups_ = {};  // the next ones may have the same names
      next_cgroups_ = cgroups_.make_for_command();
    }
    return {};
  }

  Result<void> serve_shared_box() {
    while (const auto message = TRY(owner_->await())) {
      if (const auto* launch = std::get_if<Launch>(&*message)) {
        if (disk_) TRY(disk_->look_now());
        TRY(start_command(*launch));
        handover_.remove_unused();
        next_cgroups_ = {};
        next_cgroups_ = cgroups_.make_for_command();
      } else if (std::holds_alternative<Snapshot>(*message)) {
        const Fd layer = TRY(owner_->take_descriptor());
        const auto size = copy_changes(layer.get());
        owner_->send(size ? Message(Snapshot{*size}) : Fault{size.error()});
      }
      TRY(wait_for_warden());
      if (ready_within(0s, warden_.exited())) return fail(ErrorKind::box_lost, "the box's warden died");
    }
    return {};
  }

  Result<Bytes> copy_changes(int layer) const {
    Result<Bytes> size;
    TRY(while_paused(host_proc_.get(), std::bind_front(&Cgroups::threads, &cgroups_),
                     [&] { size = copy_layer(image_.changes(), layer, disk_limit_ + 2_GiB); }));
    return size;
  }

  Result<void> start_command(const Launch& launch) {
    const auto stream = std::make_shared<Link>(TRY(owner_->take_descriptor()), Link::Peer::trusted);
    report_failure(*stream, set_up_command(launch, stream));
    return {};
  }

  // What is made once for a box. The cgroups take about as long as the root, so another thread makes them.
  Result<void> set_up_box() {
    host_proc_ = TRY(open_folder("/proc"));
    HelperThread cgroups([this] { return make_cgroups(); });
    STEP("launcher: make the mount and UTS namespaces", enter_mount_and_uts_namespaces());
    STEP("launcher: open the state folder", open_state_folder());
    Fd image = STEP("launcher: mount the image", mount_image());
    STEP("launcher: build the root", build_root(*plan_, lease_, state_, std::move(image), disk_scratch_));
    STEP("launcher: empty the bounding set", limit_bounding_set());
    STEP("launcher: wait for the cgroups", cgroups.join());
    if (!plan_->inputs.empty())
      TRY(owner_->send_with(Ready{}, std::array{TRY(open_folder(plan_->inputs)).get()}));
    if (interpreter_ != nullptr) STEP("launcher: warm Python up", warm_up());
    if (plan_->intercepts_calls) STEP("launcher: intercept system calls", intercept());
    return {};
  }

  // What is made for a command that no resident warden takes. Commands that share the box need only the first
  // step and the last.
  Result<void> set_up_command(Launch launch, const std::shared_ptr<Link>& stream) {
    if (launch.resident) ++launch.limits.processes;  // for the fork server
    const Limits& limits = launch.limits;
    STEP("launcher: set the cgroups' limits", limit_cgroups(limits));
    if (!launch.resident) next_cgroups_->files.erase(CgroupFile::memory_max);
    if (warden_.pid() < 0) {
      STEP("launcher: prepare the disk limit", limit_disk(limits));
      const PendingNetwork network = TRY(start_warden(launch, stream));
      if (network.made) STEP("launcher: make the network namespace", make_network(network));
    }
    if (!plan_->lifetime.commands_share_box()) return {};
    // On cgroup v1, a process can join only by a file that the host's root, or its own user, has opened.
    for (const auto& [kind, file] : next_cgroups_->files) {
      if (kind == CgroupFile::members && plan_->subordinates && !plan_->identity.has_root())
        TRY(reopen_as(lease_.user.uid, file.get(), host_proc_.get()));
    }
    return handover_.hand_over(*stream, std::move(*next_cgroups_));
  }

  Result<void> make_cgroups() {
    TRY(cgroups_.make(*plan_));
    next_cgroups_ = cgroups_.make_for_command();
    return {};
  }

  Result<void> open_state_folder() {
    state_.open(plan_->state_folder);
    if (!plan_->ids && plan_->lifetime.namespaces == Scope::command)
      spool_view_ = read_only_view(state_.parent()).value_or(Fd());
    if (plan_->scratch != Scratch::disk) return {};
    disk_scratch_ = TRY(state_.make_scratch());
    if (plan_->ids && lease_.user.uid != 0) quota_ = DiskQuota::apply(disk_scratch_.get(), lease_.user.uid);
    return {};
  }

  Result<Fd> mount_image() {
    if (!plan_->image) return Fd();
    Fd root = TRY(image_.mount(*plan_->image, lease_));
    TRY(follow_links(*plan_, root.get()));
    return root;
  }

  // Only now, so that the modules are those which the box has.
  Result<void> warm_up() {
    if (!plan_->inputs.empty()) TRY(expect<Ready>(*owner_, "the owner"));
    TRY(interpreter_->warm_up(host_proc_.get()));
    return owner_->send_with(Ready{}, {});
  }

  // A process can have one such supervisor, and a container's manager may be that already.
  Result<void> intercept() {
    auto listener = intercept_calls(plan_->has_writable_root() ? Scratch::disk : plan_->scratch, true);
    if (listener || listener.error().code != EBUSY) intercepted_calls_ = TRY(std::move(listener));
    return {};
  }

  // A Cancel has done its work by the time that it is read: any word from the owner ends a run.
  Result<std::optional<Launch>> next_launch() {
    while (const auto message = TRY(owner_->await())) {
      if (const auto* launch = std::get_if<Launch>(&*message)) return *launch;
    }
    return std::nullopt;
  }

  Result<void> limit_cgroups(const Limits& limits) {
    if (!next_cgroups_) next_cgroups_ = cgroups_.make_for_command();  // a shortage may have passed
    if (!next_cgroups_) return Failure(next_cgroups_.error());
    if (warden_.pid() < 0) TRY(cgroups_.limit_box(limits));
    return cgroups_.limit_command(*next_cgroups_, limits);
  }

  Result<void> limit_disk(const Limits& limits) {
    if (disk_scratch_) TRY(empty_folder(disk_scratch_.get()));
    if (quota_) TRY(quota_->set_limit(limits.disk));
    if (plan_->has_writable_root()) root_ = TRY(open_folder("/"));
    disk_limit_ = limits.disk;
    DiskWatch::Activity activity;
    if (plan_->lifetime.commands_share_box()) activity = [this] { return cgroups_.activity(); };
    if (DiskWatch::Test exceeded = disk_test(limits))
      disk_ = TRY(DiskWatch::open(std::move(exceeded), std::move(activity)));
    return {};
  }

  Result<PendingNetwork> start_warden(const Launch& launch, const std::shared_ptr<Link>& stream) {
    WardenStart start{.plan = plan_,
                      .user = lease_.user,
                      .limits = launch.limits,
                      .resident = launch.resident,
                      .host_memory = host_memory_,
                      .interpreter = interpreter_,
                      .intercepted_calls = intercepted_calls_.get(),
                      .disk = disk_ ? &*disk_ : nullptr};
    if (needs_new_network())
      start.network = {TRY(make_event()),
                       TRY(own(syscall(SYS_pidfd_open, getpid(), 0), "refer to the launcher"))};
    if (plan_->lifetime.commands_share_box()) {
      start.launcher = TRY(handover_.open());
      if (lease_.user_namespace) start.user_namespace = TRY(duplicate(lease_.user_namespace.get()));
    } else {
      start.cgroups = std::move(next_cgroups_->files);
      start.host_proc = TRY(duplicate(host_proc_.get()));
      start.spool = {state_.parent(), spool_view_ ? TRY(duplicate(spool_view_.get())) : Fd()};
    }

    warden_ = STEP("launcher: make the PID and IPC namespaces", clone_into_pid_and_ipc_namespaces());
    if (!warden_.is_child()) {
      buffered_steps.clear();  // the warden reports them
      return std::move(start.network);
    }
    report_failure(*stream, run_warden(std::move(start), stream));
    sched_yield();  // to the owner, who has just been woken on this processor; dying takes long
    _exit(EXIT_SUCCESS);
  }

  // Empty if no files need watching.
  DiskWatch::Test disk_test(const Limits& limits) const {
    if (root_ || (disk_scratch_ && plan_->lifetime.commands_share_box())) {
      const int files = root_ ? image_.changes() : disk_scratch_.get();
      const DiskUsage usage =
          DiskUsage::of_root(root_ ? root_.get() : files, [files] { return measure_tree(files); });
      return std::bind_front(&LastingDisk::is_far_over_limit,
                             std::make_shared<LastingDisk>(usage, limits.disk));
    }
    if (disk_scratch_) {
      const int scratch = disk_scratch_.get();
      DiskUsage usage(scratch, [scratch] { return measure_tree(scratch); });
      return [this, usage, limit = limits.disk](int proc) mutable {
        return (quota_ && quota_->used() > limit) || usage.poll(proc, limit).used > limit;
      };
    }
    if (!plan_->quota) return nullptr;
    return std::bind_front(
        &PolledQuota::exceeded,
        std::make_shared<PolledQuota>(*plan_->quota, writable_mounts(*plan_), lease_.user.uid));
  }

  // Runs share a network namespace for as long as no socket is left in it, and no packet has crossed its
  // loopback. After one has, it may hold connections in TIME_WAIT.
  bool needs_new_network() const {
    if (plan_->network == NetworkMode::host) return false;
    return !has_network_ || count_sockets(host_proc_.get()) > 0 ||
           (plan_->network == NetworkMode::loopback && was_loopback_used(host_proc_.get()));
  }

  Result<void> make_network(const PendingNetwork& pending) {
    move_to_other_cpu();
    const auto made = enter_network_namespace(plan_->network == NetworkMode::loopback);
    has_network_ = made.has_value();
    if (made && plan_->opens_low_ports)  // a setting of the new namespace alone
      best_effort(write_setting("sys/net/ipv4/ip_unprivileged_port_start", "0", host_proc_.get()));
    if (made) signal_event(pending.made.get());
    if (!made) warden_ = {};  // it would wait for ever
    return made;
  }

  // Until the warden ends, or the owner says anything.
  Result<void> wait_for_warden() {
    if (warden_.pid() < 0) return {};
    if (plan_->owner_may_leave && state_.is_empty() && !plan_->image) TRY(owner_->send_with(Ended{}, {}));
    if (!std::exchange(swept_, true)) cgroups_.sweep();  // with nothing else to do
    while (!owner_->has_unread() && !owner_->ended()) {
      Poll poll;
      poll.watch(warden_.exited());
      owner_->watch(poll);
      if (disk_) disk_->watch(poll);
      TRY(poll.wait());
      if (poll.ready(warden_.exited())) break;
      TRY(owner_->read(poll));
      if (disk_) TRY(disk_->look(poll));
    }
    return {};
  }

  // Killing PID 1 kills every process in the box, and reaping it waits for them all. The warden takes as long
  // to die, with its mounts, as the groups do to go. They are usually empty by now.
  void end_warden() {
    disk_.reset();
    warden_.signal(SIGKILL);
    if (next_cgroups_) std::ranges::for_each(next_cgroups_->made, &OwnedFolder::try_remove);
    if (plan_->lifetime.serves_one_command()) cgroups_.try_remove();
    warden_ = {};
  }

  Link* owner_;
  NativePlan* plan_;
  Interpreter* interpreter_;
  UidLease lease_;  // first, so that the ID is free only when nothing of the box is left
  Cgroups cgroups_;
  Result<CommandCgroups> next_cgroups_;  // or those of the command under way, if it has the warden to itself
  CommandHandover handover_;
  BoxStateFolder state_;
  ImageRoot image_;
  Fd root_;  // if it is writable
  Bytes disk_limit_ = 0;
  Fd host_proc_;
  Fd spool_view_;  // for an ordinary user, whose box owns what its warden makes
  Fd disk_scratch_;
  Result<DiskQuota> quota_ = Failure(Error());
  Fd intercepted_calls_;
  std::optional<DiskWatch> disk_;
  Bytes host_memory_ = host_memory();
  bool has_network_ = false;
  bool swept_ = false;
  Process warden_;  // last, so that it is dead before its groups and files go
};

}  // namespace

Result<void> launch_box(Link& owner, NativePlan& plan, Interpreter* interpreter) {
  return Launcher(owner, plan, STEP("launcher: lease a user ID", lease_user_id(plan)), interpreter).serve();
}

}  // namespace stockade::sandbox
