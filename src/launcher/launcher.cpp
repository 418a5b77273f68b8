#include "launcher/launcher.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/process.h"
#include "base/tree.h"
#include "launcher/cgroups.h"
#include "launcher/disk_watch.h"
#include "launcher/root.h"
#include "launcher/tenancy.h"
#include "warden/identity.h"
#include "warden/warden.h"

namespace stockade {
namespace {

class Launcher {
 public:
  Launcher(Link& owner, const Plan& plan, Tenancy tenancy, Cgroups cgroups)
      : owner_(&owner),
        plan_(&plan),
        tenancy_(std::move(tenancy)),
        cgroups_(std::move(cgroups)),
        estate_(plan.state_folder) {}

  Result<void> serve() {
    TRY(build_box());
    TRY(announce());
    while (const auto launch = TRY(next_launch())) {
      Link stream(TRY(owner_->take_descriptor()), Link::Peer::trusted);
      if (auto ran = run(launch->limits, stream); !ran) last_word(stream, Fault{ran.error()});
    }
    return estate_.settle();
  }

 private:
  Result<void> build_box() {
    host_proc_ = TRY(open_folder("/proc"));
    if (plan_->scratch == Scratch::disk) disk_scratch_ = TRY(estate_.make_scratch());
    return build_root(*plan_, tenancy_.identity, estate_, disk_scratch_);
  }

  Result<void> announce() {
    if (plan_->inputs.empty()) return owner_->send_with(Ready{}, {});
    const Fd inputs = TRY(open_folder(plan_->inputs));
    return owner_->send_with(Ready{}, std::array{inputs.get()});
  }

  // A Cancel has done its work by the time that it is read: any word from the owner ends a run.
  Result<std::optional<Launch>> next_launch() {
    while (const auto message = TRY(owner_->await())) {
      if (const auto* launch = std::get_if<Launch>(&*message)) return *launch;
    }
    return std::nullopt;
  }

  Result<void> ready_scratch(const Limits& limits) {
    const bool first = std::exchange(first_run_, false);
    if (disk_scratch_ && !plan_->keep_scratch) return empty_folder(disk_scratch_.get());
    if (!disk_scratch_ && plan_->keep_scratch && first) return mount_memory_scratch(limits.disk);
    return {};
  }

  Result<void> run(const Limits& limits, Link& stream) {
    TRY(ready_scratch(limits));
    Post post{.identity = tenancy_.identity, .scratch_kind = plan_->scratch};
    const std::vector<OwnedFolder> groups = TRY(cgroups_.prepare_run(limits, post));
    post.gates.host_proc = TRY(duplicate(host_proc_.get()));
    if (disk_scratch_) post.gauges.disk_alarm = TRY(make_event());

    // Killing PID 1 kills every process in the box, and reaping it waits for them all.
    const Process warden = TRY(Process::clone(namespaces_of_a_run(*plan_)));
    if (warden.is_child()) {
      auto report = be_warden(limits, stream, std::move(post));
      last_word(stream, report ? Message(std::move(*report)) : Fault{report.error()});
      _exit(EXIT_SUCCESS);
    }
    stream.close();

    std::optional<DiskWatch> disk;
    if (disk_scratch_)
      disk.emplace(disk_scratch_.get(), limits.disk, std::move(post.gauges.disk_alarm), host_proc_.get(),
                   warden.pid());
    post = {};
    return stand_by(warden, disk);
  }

  Result<Report> be_warden(const Limits& limits, Link& stream, Post post) const {
    TRY(sys(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the warden to its launcher"));
    std::vector<int> kept = descriptors_of(post);
    kept.push_back(stream.fd());
    TRY(close_all_except(std::move(kept)));
    if (!disk_scratch_ && !plan_->keep_scratch) TRY(mount_memory_scratch(limits.disk));
    post.scratch = TRY(finish_root(*plan_, post.identity));
    if (plan_->network == Network::loopback) TRY(raise_loopback());
    return serve_run(stream, std::move(post));
  }

  Result<void> stand_by(const Process& warden, std::optional<DiskWatch>& disk) {
    while (!owner_->has_unread() && !owner_->ended()) {
      Poll poll;
      poll.watch(warden.exited());
      owner_->watch(poll);
      if (disk) disk->watch(poll);
      TRY(poll.wait());
      if (poll.ready(warden.exited())) break;
      TRY(owner_->read(poll));
      if (disk) disk->look();
    }
    return {};
  }

  static void last_word(Link& stream, const Message& message) {
    stream.send(message);
    stream.drain();
  }

  Link* owner_;
  const Plan* plan_;
  Tenancy tenancy_;  // first, so that the ID is free only when nothing of the box is left
  Cgroups cgroups_;
  Estate estate_;
  Fd host_proc_;
  Fd disk_scratch_;
  bool first_run_ = true;
};

}  // namespace

Result<void> serve_box(Link& owner) {
  const Plan plan = TRY(expect<Plan>(owner, "the owner"));
  Tenancy tenancy = TRY(take_tenancy(plan));
  Cgroups cgroups = TRY(Cgroups::make(plan));
  TRY(enter_lasting_namespaces(plan));
  TRY(empty_bounding_set());
  return Launcher(owner, plan, std::move(tenancy), std::move(cgroups)).serve();
}

}  // namespace stockade
