#include "sandbox/container/container.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/process.h"
#include "sandbox/container/inspection.h"
#include "sandbox/container/shared_meter.h"
#include "sandbox/container/cleanup.h"
#include "protocol/relay.h"
#include "protocol/unpacker.h"
#include "sandbox/warden/cgroup_meter.h"
#include "sandbox/warden/interception.h"
#include "sandbox/warden/warden.h"

namespace stockade {
namespace {

Result<void> enter_and_seal_store() {
  TRY(sys(chdir(store_path().c_str()), "enter the store"));
  TRY(sys(chmod(std::string(sealed_folder).c_str(), 0), "seal the store"));
  return {};
}

Result<void> receive_inputs(Link& owner) {
  Relay relay(owner);
  Fd folder = TRY(open_folder(std::string(stored_inputs)));
  relay.add(files_in_flow, nullptr,
            std::make_unique<Unpacker>(std::move(folder), Unpacker::Rules{.links = true}));
  while (!relay.empty()) {
    std::optional<Message> message = TRY(owner.await());
    if (!message) return fail(ErrorKind::box_lost, "the owner is gone");
    TRY(relay.receive(*message));
    TRY(relay.pump(Poll()));
  }
  return {};
}

// An image keeps its programs where it likes, and says where in its PATH. Its other variables stay out, since
// a cluster may add credentials to them.
void use_images_path(std::vector<std::string>& environment) {
  if (const std::string own = own_variable("PATH"); !own.empty())
    std::ranges::replace(environment, str("PATH={}", default_path), "PATH=" + own);
}

class Container {
 public:
  Container(Link& owner, ContainerPlan plan) : owner_(&owner), plan_(std::move(plan)) {}

  Result<void> serve() {
    TRY(set_up());
    do {
      std::optional<Start> start = TRY(next_start());
      if (!start) return {};
      const auto report = run(*start);
      owner_->send(report ? Message(*report) : Fault{report.error()});
      owner_->drain();
    } while (is_fit_again());
    // A cluster can lose the last bytes of a stream that ends, so this one lasts until the report has
    // arrived.
    while (const auto message = TRY(owner_->await())) {
      if (std::holds_alternative<Launch>(*message)) break;
    }
    return {};
  }

 private:
  Result<void> set_up() {
    TRY(sys(prctl(PR_SET_DUMPABLE, 0), "make the warden non-dumpable"));
    for (int number = 1; number < NSIG; ++number) {  // Linux drops them anyway, but gVisor does not
      if (number != SIGCHLD) std::ignore = std::signal(number, SIG_IGN);
    }
    if (plan_.has_store) TRY(enter_and_seal_store());
    TRY(inspect_container(plan_, groups_));
    for (const std::string& path : plan_.scratch_folders)
      scratch_.push_back(TRY(ScratchFolder::open(path, path == plan_.workspace ? 0755 : 01777)));
    interception_ = Interception::install(plan_.scratch, false);  // a runtime finds the cgroup here
    return plan_.has_inputs ? receive_inputs(*owner_) : Result<void>();
  }

  Result<std::optional<Start>> next_start() {
    while (auto message = TRY(owner_->await())) {
      if (auto* start = std::get_if<Start>(&*message)) return std::move(*start);
      if (std::holds_alternative<Launch>(*message)) owner_->send(Ready{});
    }
    return std::nullopt;
  }

  Result<Report> run(Start& start) {
    use_images_path(start.environment);
    // Without interception .NET can start only if it does without its huge memfd.
    if (!interception_) start.environment.emplace_back("DOTNET_EnableWriteXorExecute=0");
    if (!can_list_ipc()) start.filter.insert(0, plan_.guest_kernel_guard);
    WardenSetup post{.identity = {.uid = plan_.uid, .gid = plan_.gid, .keeps_groups = true},
              .scratch_kind = plan_.scratch,
              .has_cpu_quota = true,
              .counts_processes = plan_.own_uid,
              .in_container = true,
              .interception = interception_ ? &*interception_ : nullptr};
    for (const ScratchFolder& folder : scratch_) post.scratch.push_back(TRY(duplicate(folder.fd())));
    if (plan_.has_store) {
      post.join.spool_folder = TRY(open_folder(std::string(stored_streams)));
      post.join.spool_view = TRY(open_folder(str("{}/{}", store_view, stored_streams)));
    }

    if (!groups_.can_measure()) {  // as under gVisor, whose cgroups are outside it
      CgroupMeter totals({}, start.limits);
      return serve_run(*owner_, start, std::move(post), totals);
    }
    SharedMeter meter(groups_, start.limits, reserved_);
    auto report = serve_run(*owner_, start, std::move(post), meter);
    spent_ = meter.changed_counters();
    return report;
  }

  bool is_fit_again() const {
    if (!plan_.shared_folders.empty()) return false;  // nothing is ever deleted within reach of those
    if (plan_.has_loopback && may_have_lingering_connections()) return false;
    return !spent_ && clear_ipc() &&
           std::ranges::all_of(scratch_, [](const ScratchFolder& each) { return each.clear().has_value(); });
  }

  Link* owner_;
  ContainerPlan plan_;
  SharedCgroups groups_ = SharedCgroups::open();
  ReservedMemory reserved_;
  Result<Interception> interception_ = Failure(Error());
  std::vector<ScratchFolder> scratch_;
  bool spent_ = false;
};

}  // namespace

Result<void> serve_container(Link& owner) {
  return Container(owner, TRY(expect<ContainerPlan>(owner, "the owner"))).serve();
}

}  // namespace stockade
