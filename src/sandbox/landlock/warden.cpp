#include "sandbox/landlock/warden.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/step_timer.h"
#include "sandbox/landlock/fork_server.h"
#include "sandbox/landlock/process_calls.h"
#include "sandbox/landlock/traced_meter.h"
#include "sandbox/landlock/traced_processes.h"
#include "sandbox/privileged/launcher/state_folder.h"
#include "sandbox/warden/exec.h"

namespace stockade::sandbox::landlock {
namespace {

// The warden makes a program's calls, so it must have no right that the program lacks. Only root can empty
// the bounding set, and with no_new_privs nobody needs to.
Result<void> give_up_privileges() {
  best_effort(limit_bounding_set());
  TRY(keep_capabilities(0));
  return sys(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
}

// It holds one for each thread of the run, and for each folder on a path.
void allow_most_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Warden : Immovable {
 public:
  Warden(Link& owner, const NativePlan& plan, FileTree& files, Tracer& tracer, Link fork_server, Fd listener,
         int home)
      : owner_(&owner),
        plan_(&plan),
        files_(&files),
        tracer_(&tracer),
        fork_server_(std::move(fork_server)),
        broker_(std::move(listener), tracer, files),
        home_(home) {}
  ~Warden() { tracer_->kill_all(); }

  Result<void> serve(pid_t fork_server, bool is_warm) {
    TRY(tracer_->attach(
        fork_server, {.on_call = std::bind_front(check_traced_call, std::cref(*tracer_), std::ref(*files_)),
                      .on_exit = [this](pid_t process) { note_exit(process); },
                      .is_brokered = Broker::handles}));
    setup_.scratch.push_back(TRY(open_folder(files_->scratch())));
    if (is_warm) STEP("warden: warm Python up", warm_up());
    TRY(fork_child());
    if (plan_->owner_may_leave) TRY(owner_->send_with(Ended{}, {}));
    headroom_.note_kills();
    while (auto start = TRY(next_start())) {
      TRY(run(std::move(*start)));
      if (plan_->lifetime.serves_one_command()) break;
      TRY(fork_child());
      STEP("warden: clear scratch", files_->clear_scratch());
      if (stream_ && is_resident_) stream_->send(Ready{});
      if (!is_resident_) stream_.reset();
    }
    return {};
  }

 private:
  // One round of waiting, for the box's processes and for whatever the caller has put in `poll`.
  Result<void> wait_and_answer(Poll& poll) {
    poll.watch(tracer_->fd());
    broker_.watch(poll);
    if (child_ && child_->backlog() > 0) poll.watch(child_->fd(), POLLOUT);
    TRY(poll.wait());
    const Duration before = own_cpu_time();
    if (poll.ready(tracer_->fd())) tracer_->collect();
    if (tracer_->has_fork_server()) broker_.answer(poll);
    tracer_->charge(own_cpu_time() - before);
    if (child_ && child_->backlog() > 0) child_->flush();
    return {};
  }

  Result<void> warm_up() {
    if (!plan_->inputs.empty()) TRY(expect<Ready>(*owner_, "the owner"));
    TRY(files_->set_memory(host_memory()));
    TRY(fork_server_.send_with(Ready{}, {}));
    for (Poll poll; !poll.ready(fork_server_.fd());) {
      poll = {};
      poll.watch(fork_server_.fd());
      poll.watch(owner_->fd());
      TRY(wait_and_answer(poll));
      if (poll.ready(owner_->fd())) return fail(ErrorKind::box_lost, "the owner is gone");
    }
    TRY(expect<Ready>(fork_server_, "the box's fork server"));
    TRY(files_->clear_scratch());
    return owner_->send_with(Ready{}, {});
  }

  // Ahead of the request, so that it does not wait for the fork.
  Result<void> fork_child() {
    if (!tracer_->has_fork_server()) return fail(ErrorKind::box_lost, "the box's fork server died");
    auto [ours, theirs] = TRY(make_socket_pair());
    tracer_->begin_run();
    child_ = std::make_unique<Link>(std::move(ours), Link::Peer::hostile);
    return fork_server_.send_with(Launch{}, std::array{theirs.get()});
  }

  // On the stream of the last run, or on a new one. Other messages are left over from that run.
  Result<std::optional<Start>> next_start() {
    while (true) {
      while (const auto message = TRY(owner_->next())) {
        const auto* launch = std::get_if<Launch>(&*message);
        if (launch == nullptr) continue;
        stream_ = std::make_shared<Link>(TRY(owner_->take_descriptor()), Link::Peer::trusted);
        is_resident_ = launch->resident;
      }
      if (owner_->ended()) return std::nullopt;
      while (auto message = stream_ ? stream_->next().value_or(std::nullopt) : std::nullopt) {
        if (auto* start = std::get_if<Start>(&*message)) return std::move(*start);
      }
      if (stream_ && stream_->ended()) stream_.reset();
      Poll poll;
      owner_->watch(poll);
      if (stream_) stream_->watch(poll);
      TRY(wait_and_answer(poll));
      TRY(owner_->read(poll));
      if (stream_ && !stream_->read(poll)) stream_.reset();
    }
  }

  // The warden's own work on the box's files goes by their real paths.
  Result<void> use_host_paths(Start& start) {
    if (start.copies_in || !start.fetches.empty())
      start.files_root = TRY(files_->host_path_of(start.files_root));
    for (std::string& folder : start.shared_folders) folder = TRY(files_->host_path_of(folder));
    return {};
  }

  Result<Command> prepare(Start& start) {
    if (!start.listeners.empty())
      return fail(ErrorKind::unsupported, "the landlock backend has no listeners");
    auto [programs, wardens] =
        TRY(open_streams(*stream_, start, {geteuid(), getegid()}, {TRY(duplicate(home_))}));
    TRY(use_host_paths(start));
    TRY(files_->set_memory(std::min(start.limits.memory, host_memory())));
    return Command{
        traced_processes({tracer_, &broker_, files_, &fork_server_, child_.get()}, std::move(programs)),
        std::move(wardens)};
  }

  // If the owner leaves or gives the run up, its stream ends, and that ends the run.
  Result<void> run(Start start) {
    tracer_->limit_tasks(start.limits.processes);
    broker_.begin_run(start.limits);
    auto command = prepare(start);
    if (!command) {
      stream_->send(Fault{command.error()});
      stream_->drain();
      return Failure(command.error());
    }
    meter_ = std::make_shared<TracedMeter>(*tracer_, broker_, headroom_, start.limits,
                                           command->streams.programs_ends);
    Exec exec(setup_, stream_, std::move(start), std::move(command), meter_);
    while (!exec.finished()) {
      Poll poll;
      exec.watch(poll);
      TRY(wait_and_answer(poll));
      exec.advance(poll);
    }
    meter_.reset();
    broker_.end_run();
    return {};
  }

  void note_exit(pid_t process) const {
    if (meter_) meter_->note_exit_of(process);
  }

  Link* owner_;
  const NativePlan* plan_;
  FileTree* files_;
  Tracer* tracer_;
  Link fork_server_;
  Broker broker_;
  int home_;
  WardenSetup setup_{.scratch_kind = Scratch::disk, .enforces_disk_limit = true, .brokers_files = true};
  Headroom headroom_;
  std::unique_ptr<Link> child_;  // to the process that will be the next program
  std::shared_ptr<Link> stream_;
  bool is_resident_ = false;  // the owner keeps that stream for its next run
  std::shared_ptr<TracedMeter> meter_;
};

Result<void> serve_in(const BoxStateFolder& state, int home, Link& owner, const NativePlan& plan,
                      Interpreter* interpreter) {
  const Ruleset rules = TRY(Ruleset::create());
  Tracer tracer;
  const std::string path = path_from(TRY(real_path(plan.state_folder)), state.name());
  FileTree files = STEP("warden: open the box's files", FileTree::make(plan, path, tracer));
  if (!plan.inputs.empty()) TRY(owner.send_with(Ready{}, std::array{TRY(open_folder(files.inputs())).get()}));
  STEP("warden: make the Landlock rules", files.add_rules(rules));
  TRY(rules.enforce());
  TRY(sys(chdir("/proc"), "leave the working directory"));

  auto [ours, theirs] = TRY(make_socket_pair());
  // Not a bare clone, since an interpreter's libraries may have work to do at a fork.
  const pid_t fork_server = TRY(sys(fork(), "start a process"));
  if (fork_server == 0) serve_forks(Link(std::move(theirs), Link::Peer::trusted), rules, plan, interpreter);
  theirs.close();
  umask(0);
  allow_most_descriptors();
  Link link(std::move(ours), Link::Peer::trusted);
  STEP("warden: wait for the seccomp filter", expect<Ready>(link, "the box's fork server"));
  Fd listener = TRY(link.take_descriptor());
  return Warden(owner, plan, files, tracer, std::move(link), std::move(listener), home)
      .serve(fork_server, interpreter != nullptr);
}

}  // namespace

Result<void> serve_box(Link& owner, const NativePlan& plan, Interpreter* interpreter) {
  BoxStateFolder state;
  state.open(plan.state_folder, Locked::unlock);
  TRY(give_up_privileges());
  const int home = TRY(state.folder());
  TRY(serve_in(state, home, owner, plan, interpreter));
  return state.clean_up();
}

}  // namespace stockade::sandbox::landlock
