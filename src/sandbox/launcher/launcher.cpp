#include "sandbox/launcher/launcher.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/process.h"
#include "base/tree.h"
#include "sandbox/launcher/cgroups.h"
#include "sandbox/launcher/disk_quota.h"
#include "sandbox/launcher/disk_watch.h"
#include "sandbox/launcher/mounts.h"
#include "sandbox/launcher/root.h"
#include "sandbox/launcher/helper_thread.h"
#include "sandbox/launcher/user_ids.h"
#include "sandbox/warden/polled_quota.h"
#include "sandbox/warden/identity.h"
#include "sandbox/warden/interception.h"
#include "sandbox/warden/warden.h"

namespace stockade {
namespace {

void send_final(Link& stream, const Message& message) {
  stream.send(message);
  stream.drain();
}

Result<Fd> read_only_view(const Fd& folder) {
  Fd tree = TRY(copy_tree(folder.get(), "."));
  TRY(restrict_tree(tree, inert | MOUNT_ATTR_RDONLY));
  return tree;
}

class Launcher {
 public:
  Launcher(Link& owner, const NativePlan& plan, UidLease tenancy, Interpreter* interpreter)
      : owner_(&owner), plan_(&plan), interpreter_(interpreter), tenancy_(std::move(tenancy)) {}

  Result<void> serve() {
    TRY(build_box());
    if (interpreter_ != nullptr) TRY(warm_up());
    if (!plan_->bare) TRY(intercept_calls());
    while (const auto launch = TRY(next_launch())) {
      Link stream(TRY(owner_->take_descriptor()), Link::Peer::trusted);
      if (auto ran = run(launch->limits, stream); !ran) send_final(stream, Fault{ran.error()});
      if (plan_->single_run) break;
      groups_ = {};  // the next ones have the same names
      groups_ = cgroups_.prepare_run();
    }
    return state_.clean_up();
  }

 private:
  // The two halves take about as long.
  Result<void> build_box() {
    host_proc_ = TRY(open_folder("/proc"));
    HelperThread groups([this]() -> Result<void> {
      TRY(cgroups_.make(*plan_));
      groups_ = cgroups_.prepare_run();
      return {};
    });
    TRY(enter_lasting_namespaces());
    state_.open(plan_->state_folder);
    if (!plan_->ids && !plan_->single_run) spool_view_ = read_only_view(state_.parent()).value_or(Fd());
    if (plan_->scratch == Scratch::disk) {
      disk_scratch_ = TRY(state_.make_scratch());
      if (plan_->ids) quota_ = DiskQuota::apply(disk_scratch_.get(), tenancy_.identity.uid);
    }
    TRY(build_root(*plan_, tenancy_.identity, state_, disk_scratch_));
    TRY(empty_bounding_set());
    TRY(groups.join());
    if (plan_->inputs.empty()) return {};
    return owner_->send_with(Ready{}, std::array{TRY(open_folder(plan_->inputs)).get()});
  }

  // Only now, so that the modules are those which the box has.
  Result<void> warm_up() {
    if (!plan_->inputs.empty()) TRY(expect<Ready>(*owner_, "the owner"));
    TRY(interpreter_->warm_up(host_proc_.get()));
    return owner_->send_with(Ready{}, {});
  }

  // A process can have one such supervisor, and a container's manager may be that already.
  Result<void> intercept_calls() {
    interception_ = Interception::install(plan_->scratch, true);
    if (!interception_ && interception_.error().code != EBUSY) return Failure(interception_.error());
    return {};
  }

  // A Cancel has done its work by the time that it is read: any word from the owner ends a run.
  Result<std::optional<Launch>> next_launch() {
    while (const auto message = TRY(owner_->await())) {
      if (const auto* launch = std::get_if<Launch>(&*message)) return *launch;
    }
    return std::nullopt;
  }

  Result<void> run(const Limits& limits, Link& stream) {
    WardenSetup post{.identity = tenancy_.identity,
              .scratch_kind = plan_->scratch,
              .interpreter = interpreter_,
              .interception = interception_ ? &*interception_ : nullptr};
    // Killing PID 1 kills every process in the box, and reaping it waits for them all.
    const Process warden = TRY(start_warden(limits, stream, post));
    if (post.join.network_made) TRY(make_network(post.join));
    stream.close();
    post = {};
    if (plan_->single_run && state_.is_empty()) TRY(owner_->send_with(Ended{}, {}));
    if (!std::exchange(swept_, true)) cgroups_.sweep();  // with nothing else to do
    TRY(stand_by(warden));
    disk_.reset();

    warden.signal(SIGKILL);
    // The warden takes as long to die, with its mounts, as the groups do to go. They are usually empty by
    // now.
    std::ranges::for_each(groups_->made, &OwnedFolder::try_remove);
    if (plan_->single_run) cgroups_.try_remove();
    return {};
  }

  Result<Process> start_warden(const Limits& limits, Link& stream, WardenSetup& post) {
    if (!groups_) groups_ = cgroups_.prepare_run();  // a shortage may have passed
    if (!groups_) return Failure(groups_.error());
    TRY(cgroups_.begin_run(*groups_, limits, post));
    post.join.host_proc = TRY(duplicate(host_proc_.get()));
    post.join.spool_folder = state_.parent();
    if (spool_view_) post.join.spool_view = TRY(duplicate(spool_view_.get()));
    if (needs_new_network()) {
      post.join.network_made = TRY(make_event());
      post.join.launcher = TRY(own(syscall(SYS_pidfd_open, getpid(), 0), "refer to the launcher"));
    }
    if (disk_scratch_) TRY(empty_folder(disk_scratch_.get()));
    if (quota_) TRY(quota_->set_limit(limits.disk));
    if (DiskWatch::Test exceeded = disk_test(limits)) {
      disk_ = TRY(DiskWatch::open(std::move(exceeded)));
      post.counters.disk_alarm = TRY(duplicate(disk_->alarm()));
    }

    Process warden = TRY(Process::clone(CLONE_NEWPID | CLONE_NEWIPC));
    if (!warden.is_child()) return warden;
    const auto report = be_warden(limits, stream, std::move(post));
    send_final(stream, report ? Message(*report) : Fault{report.error()});
    sched_yield();  // to the owner, who has just been woken on this processor; dying takes long
    _exit(EXIT_SUCCESS);
  }

  // Empty if no files need watching.
  DiskWatch::Test disk_test(const Limits& limits) const {
    if (disk_scratch_) {
      const int scratch = disk_scratch_.get();
      DiskUsage usage(scratch, [scratch] { return measure_tree(scratch); });
      return [this, usage, limit = limits.disk](int proc) mutable {
        return (quota_ && quota_->used() > limit) || usage.poll(proc, limit).used > limit;
      };
    }
    if (!plan_->bare || !plan_->bare->quota) return nullptr;
    return std::bind_front(
        &PolledQuota::exceeded,
        std::make_shared<PolledQuota>(*plan_->bare->quota, writable_mounts(*plan_), tenancy_.identity.uid));
  }

  // Runs share a network namespace for as long as no packet has crossed its loopback. After one has, it may
  // hold connections in TIME_WAIT.
  bool needs_new_network() const {
    if (plan_->network == Network::host) return false;
    return !has_network_ || (plan_->network == Network::loopback && was_loopback_used(host_proc_.get()));
  }

  // The slowest step of all, so it is taken while the warden gets ready.
  Result<void> make_network(const JoinFds& join) {
    move_to_other_cpu();
    has_network_ = false;
    TRY(enter_empty_network());
    if (plan_->network == Network::loopback) TRY(raise_loopback());
    has_network_ = true;
    signal_event(join.network_made.get());
    return {};
  }

  // What /proc/meminfo is to say, if not the host's own figures.
  std::optional<Bytes> told_memory(const Limits& limits) const {
    return !plan_->bare && limits.memory < host_memory_ ? std::optional(limits.memory) : std::nullopt;
  }

  Result<Report> be_warden(const Limits& limits, Link& stream, WardenSetup post) {
    TRY(sys(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the warden to its launcher"));
    std::vector<int> kept = descriptors_of(post);
    kept.push_back(stream.fd());
    if (disk_) kept.push_back(disk_->wardens_end());
    TRY(close_all_except(std::move(kept)));
    if (shows_network(*plan_)) TRY(join_network(post.join));
    if (Fd scratch = TRY(finish_root(*plan_, post.identity, limits.disk, told_memory(limits))))
      post.scratch.push_back(std::move(scratch));
    if (disk_) TRY(disk_->show_proc());
    return serve_run(stream, std::move(post));
  }

  Result<void> stand_by(const Process& warden) {
    while (!owner_->has_unread() && !owner_->ended()) {
      Poll poll;
      poll.watch(warden.exited());
      owner_->watch(poll);
      if (disk_) disk_->watch(poll);
      TRY(poll.wait());
      if (poll.ready(warden.exited())) break;
      TRY(owner_->read(poll));
      if (disk_) TRY(disk_->look(poll));
    }
    return {};
  }

  Link* owner_;
  const NativePlan* plan_;
  Interpreter* interpreter_;
  UidLease tenancy_;  // first, so that the ID is free only when nothing of the box is left
  Cgroups cgroups_;
  Result<Cgroups::Run> groups_;  // of the run under way, or else of the next
  BoxStateFolder state_;
  Fd host_proc_;
  Fd spool_view_;  // for an ordinary user, whose box owns what its warden makes
  Fd disk_scratch_;
  Result<DiskQuota> quota_ = Failure(Error());
  Result<Interception> interception_ = Failure(Error());
  std::optional<DiskWatch> disk_;
  Bytes host_memory_ = host_memory();
  bool has_network_ = false;
  bool swept_ = false;
};

Result<void> serve_box(Link& owner, Interpreter* interpreter) {
  const NativePlan plan = TRY(expect<NativePlan>(owner, "the owner"));
  return Launcher(owner, plan, TRY(lease_user_id(plan)), interpreter).serve();
}

}  // namespace

Result<void> run_launcher(Interpreter* interpreter) {
  // Wardens inherit the first three descriptors, and must not get the socket.
  Link owner(TRY(duplicate(STDIN_FILENO)), Link::Peer::trusted);
  TRY(sys(dup2(STDOUT_FILENO, STDIN_FILENO), "close standard input"));
  if (auto served = serve_box(owner, interpreter); !served) send_final(owner, Fault{served.error()});
  return {};
}

void ignore_signals() {
  for (const int number : {SIGPIPE, SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGXFSZ})
    std::ignore = std::signal(number, SIG_IGN);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
}

}  // namespace stockade
