#include "sandbox/warden/warden.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "sandbox/warden/clocks.h"
#include "sandbox/warden/cgroup_meter.h"
#include "sandbox/warden/identity.h"
#include "sandbox/warden/interception.h"
#include "sandbox/warden/exec_io.h"
#include "sandbox/warden/reaper.h"
#include "sandbox/warden/scratch_watch.h"

namespace stockade {
namespace {

// The program has the warden's user ID. Being non-dumpable keeps it out of the warden's memory and
// descriptors, and the seccomp filter keeps it from the warden's limits and priority.
Result<void> step_down(const WardenSetup& post) {
  TRY(drop_privileges(post.identity));
  TRY(sys(prctl(PR_SET_DUMPABLE, 0), "make the warden non-dumpable"));
  if (post.in_container) return {};
  TRY(sys(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the warden to its launcher"));  // a change of user clears it
  return {};
}

class Warden {
 public:
  Warden(Link& owner, const Start& start, Reaper& reaper, WardenSetup post, Meter& meter)
      : owner_(&owner),
        start_(&start),
        reaper_(&reaper),
        meter_(&meter),
        post_(std::move(post)),
        io_(owner, start) {}

  Result<Report> serve() {
    const Program program = TRY(prepare_program());
    TRY(io_.open_listeners(ExecIo::Family::tcp));
    TRY(step_down(post_));
    TRY(io_.open_listeners(ExecIo::Family::local));
    TRY(copy_in());
    if (!evidence().cancelled) TRY(run(program));
    if (!evidence().cancelled) TRY(drain());
    return std::move(report_);
  }

 private:
  Evidence& evidence() { return report_.evidence; }

  Result<Program> prepare_program() {
    auto program = Program::prepare(*start_, post_, TRY(io_.open_streams(post_)));
    TRY(join_network(post_.join));
    post_.join = {};
    return program;
  }

  Result<void> take_messages() {
    while (!evidence().cancelled) {  // what follows a Cancel is for the next run
      auto message = TRY(owner_->next());
      if (!message) break;
      if (const auto* progress = std::get_if<PeerProgress>(&*message)) {
        peer_ = *progress;
      } else if (std::holds_alternative<Cancel>(*message)) {
        evidence().cancelled = true;
        io_.drop_all();
      } else {
        TRY(io_.receive(*message));
      }
    }
    if (owner_->ended()) return fail(ErrorKind::box_lost, "the owner is gone");
    return {};
  }

  // One round of moving bytes. It also waits for whatever the caller has put in `poll`.
  Result<void> turn(Poll& poll) {
    owner_->watch(poll);
    io_.watch(poll);
    TRY(poll.wait());
    TRY(owner_->read(poll));
    TRY(take_messages());
    return io_.pump(poll);
  }

  Result<void> turn_while(auto busy) {
    // Messages may have come in the same read as Start, where no poll would show them.
    TRY(take_messages());
    TRY(io_.pump(Poll()));
    while (busy()) {
      Poll poll;
      TRY(turn(poll));
    }
    return {};
  }

  Result<void> copy_in() {
    // In a container the files are charged to the program's cgroup.
    const Limits& limits = start_->limits;
    const bool in_memory = post_.scratch_kind == Scratch::memory;
    const Limit tightest =
        in_memory && post_.in_container && limits.memory < limits.disk ? Limit::memory : Limit::disk;
    TRY(io_.begin_copy_in(tightest == Limit::memory ? limits.memory : limits.disk));
    auto copied = turn_while([&] { return io_.copying_in(); });
    const int code = copied ? 0 : copied.error().code;
    if (code == EDQUOT || (code == ENOSPC && in_memory)) {
      return Failure(
          {ErrorKind::invalid_request,
           str("the files to copy in do not fit in the {} limit of {}", name(tightest),
               format_limit(limits, tightest)),
           str("Raise --{}{}.", name(tightest), post_.in_container ? "" : ", or mount them with --ro")});
    }
    return with_kind(ErrorKind::invalid_request, std::move(copied));
  }

  Result<void> run(const Program& program) {
    Meter& meter = *meter_;
    ScratchWatch scratch(post_, *start_);
    meter.zero(program.pid());
    scratch.zero();
    Clocks clocks(*start_, meter, peer_, io_.streams());
    program.release();
    owner_->send(Started{});

    std::optional<int> status = TRY(supervise(program, meter, scratch, clocks));
    evidence().wall_time = clocks.elapsed();
    if (status) meter.note_exit();
    if (const auto killed = reaper_->kill_all(program.pid()); !status) status = killed;
    owner_->send(Ended{});
    io_.close_program_side();

    evidence().fault = program.failure();
    if (status && !evidence().fault) {
      if (WIFEXITED(*status)) evidence().exit_code = WEXITSTATUS(*status);
      if (WIFSIGNALED(*status)) evidence().signal = WTERMSIG(*status);
    }
    meter.sample(evidence(), scratch.sample(evidence()));
    evidence().usage = reaper_->usage();
    meter.conclude(evidence(), evidence().usage.largest_process);
    scratch.conclude(evidence());
    return {};
  }

  // Returns when the program has ended, with its wait status, or when it must be stopped.
  Result<std::optional<int>> supervise(const Program& program, Meter& meter, ScratchWatch& scratch,
                                       Clocks& clocks) {
    Evidence& seen = evidence();
    InterceptedCalls calls(post_.interception, start_->limits);
    while (!seen.cancelled && !seen.stopped_for && !seen.starved_out && seen.memory != Shortage::host) {
      Poll poll;
      for (const int fd : {reaper_->fd(), meter.memory_alarm(), meter.disk_alarm()}) poll.watch(fd);
      poll.wake_by(clocks.next_look());
      calls.watch(poll);
      TRY(turn(poll));
      calls.answer(poll);

      const bool due = Clock::now() >= clocks.next_look() || poll.ready(meter.memory_alarm());
      if (due || poll.ready(reaper_->fd())) {
        if (const auto status = reaper_->collect(program.pid())) return status;
      }
      if (due) {
        meter.sample(seen, scratch.sample(seen));
        const auto progress = clocks.look(seen, io_.traffic());
        if (progress && start_->reports_progress) owner_->send(*progress);
      }
      if (poll.ready(meter.disk_alarm())) seen.stopped_for = Limit::disk;
      if (io_.output_cut()) seen.stopped_for = Limit::output;
      if (seen.memory == Shortage::box) seen.stopped_for = Limit::memory;
    }
    return std::nullopt;
  }

  Result<void> drain() {
    if (!evidence().fault) TRY(io_.begin_copy_out(report_.not_copied));
    TRY(turn_while([&] { return !io_.idle(); }));
    evidence().output_cut = io_.output_cut();
    return {};
  }

  Link* owner_;
  const Start* start_;
  Reaper* reaper_;
  Meter* meter_;
  WardenSetup post_;
  Report report_;
  PeerProgress peer_;
  ExecIo io_;
};

}  // namespace

Result<Report> serve_run(Link& owner, const Start& start, WardenSetup post, Meter& meter) {
  Reaper reaper = TRY(Reaper::open());
  const bool wired =
      std::ranges::none_of(start.streams, [](const Stream& stream) { return stream.descriptors.empty(); });
  if (start.command.empty() || !wired)
    return fail(ErrorKind::protocol_violation, "a run was started without a command or its streams");
  auto report = Warden(owner, start, reaper, std::move(post), meter).serve();
  reaper.kill_all(0);  // what a failure or an early cancellation left
  return report;
}

Result<Report> serve_run(Link& owner, WardenSetup post) {
  const Start start = TRY(expect<Start>(owner, "the owner"));
  post.counts_processes = !post.counters.pids_events;
  CgroupMeter meter(std::move(post.counters), start.limits);
  return serve_run(owner, start, std::move(post), meter);
}

}  // namespace stockade
