#include "warden/warden.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "warden/clocks.h"
#include "warden/identity.h"
#include "warden/ports.h"
#include "warden/reaper.h"
#include "warden/survey.h"

namespace stockade {
namespace {

// The program has the warden's user ID. Being non-dumpable keeps it out of the warden's memory and
// descriptors, and the seccomp filter keeps it from the warden's limits and priority.
Result<void> step_down(const Identity& identity) {
  TRY(become(identity));
  TRY(sys(prctl(PR_SET_DUMPABLE, 0), "make the warden non-dumpable"));
  TRY(sys(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the warden to its launcher"));  // a change of user clears it
  return {};
}

class Warden {
 public:
  Warden(Link& owner, const Start& start, Reaper reaper, Post post)
      : owner_(&owner),
        start_(&start),
        reaper_(std::move(reaper)),
        post_(std::move(post)),
        ports_(owner, start) {}

  Result<Report> serve() {
    const Program program = TRY(prepare_program());
    TRY(step_down(post_.identity));
    TRY(ports_.open_listeners());
    TRY(copy_in());
    if (!evidence().cancelled) TRY(run(program));
    if (!evidence().cancelled) TRY(drain());
    return std::move(report_);
  }

 private:
  Evidence& evidence() { return report_.evidence; }

  Result<Program> prepare_program() {
    auto program = Program::prepare(*start_, post_, TRY(ports_.open_streams(post_)));
    TRY(join_network(post_.gates));
    post_.gates = {};
    return program;
  }

  Result<void> take_messages() {
    while (auto message = TRY(owner_->next())) {
      if (!std::holds_alternative<Cancel>(*message)) {
        TRY(ports_.receive(*message));
        continue;
      }
      evidence().cancelled = true;
      ports_.drop_all();
    }
    if (owner_->ended()) return fail(ErrorKind::box_lost, "the owner is gone");
    return {};
  }

  // One round of moving bytes. It also waits for whatever the caller has put in `poll`.
  Result<void> turn(Poll& poll) {
    owner_->watch(poll);
    ports_.watch(poll);
    TRY(poll.wait());
    TRY(owner_->read(poll));
    TRY(take_messages());
    return ports_.pump(poll);
  }

  Result<void> turn_while(auto busy) {
    // Messages may have come in the same read as Start, where no poll would show them.
    TRY(take_messages());
    TRY(ports_.pump(Poll()));
    while (busy()) {
      Poll poll;
      TRY(turn(poll));
    }
    return {};
  }

  Result<void> copy_in() {
    TRY(ports_.begin_copy_in());
    auto copied = turn_while([&] { return ports_.copying_in(); });
    const int code = copied ? 0 : copied.error().code;
    if (code == EDQUOT || (code == ENOSPC && post_.scratch_kind == Scratch::memory)) {
      return Failure(
          {ErrorKind::invalid_request,
           str("the files to copy in do not fit in the disk limit of {}", format_size(start_->limits.disk)),
           "Raise --disk, or mount them with --ro."});
    }
    return as(ErrorKind::invalid_request, std::move(copied));
  }

  Result<void> run(const Program& program) {
    Meter meter(std::move(post_.gauges), start_->limits);
    ScratchWatch scratch(std::move(post_.scratch), post_.scratch_kind, *start_);
    meter.zero();
    scratch.zero();
    Clocks clocks(start_->limits, meter);
    program.release();
    owner_->send(Started{});

    std::optional<int> status = TRY(supervise(program, meter, scratch, clocks));
    evidence().wall_time = clocks.elapsed();
    if (const auto killed = Reaper::kill_all(program.pid()); !status) status = killed;
    owner_->send(Ended{});
    ports_.close_program_side();

    evidence().fault = program.failure();
    if (status && !evidence().fault) {
      if (WIFEXITED(*status)) evidence().exit_code = WEXITSTATUS(*status);
      if (WIFSIGNALED(*status)) evidence().signal = WTERMSIG(*status);
    }
    meter.sample(evidence(), scratch.sample(evidence()));
    meter.conclude(evidence());
    scratch.conclude(evidence());
    return {};
  }

  // Returns when the program has ended, with its wait status, or when it must be stopped.
  Result<std::optional<int>> supervise(const Program& program, Meter& meter, const ScratchWatch& scratch,
                                       Clocks& clocks) {
    Evidence& seen = evidence();
    while (!seen.cancelled && !seen.stopped_for && !seen.out_of_patience && seen.memory != Shortage::host) {
      Poll poll;
      for (const int fd : {reaper_.fd(), meter.memory_alarm(), meter.disk_alarm()}) poll.watch(fd);
      poll.wake_by(clocks.next_look());
      TRY(turn(poll));

      const bool due = Clock::now() >= clocks.next_look() || poll.ready(meter.memory_alarm());
      if (due || poll.ready(reaper_.fd())) {
        if (const auto status = reaper_.collect(program.pid())) return status;
      }
      if (due) {
        meter.sample(seen, scratch.sample(seen));
        clocks.look(seen);
      }
      if (poll.ready(meter.disk_alarm())) seen.stopped_for = Limit::disk;
      if (ports_.output_cut()) seen.stopped_for = Limit::output;
      if (seen.memory == Shortage::box) seen.stopped_for = Limit::memory;
    }
    return std::nullopt;
  }

  Result<void> drain() {
    if (!evidence().fault) TRY(ports_.begin_copy_out(report_.not_copied));
    TRY(turn_while([&] { return !ports_.idle(); }));
    evidence().output_cut = ports_.output_cut();
    return {};
  }

  Link* owner_;
  const Start* start_;
  Reaper reaper_;
  Post post_;
  Report report_;
  Ports ports_;
};

}  // namespace

Result<Report> serve_run(Link& owner, Post post) {
  Reaper reaper = TRY(Reaper::open());
  const Start start = TRY(expect<Start>(owner, "the owner"));
  const bool wired =
      std::ranges::none_of(start.streams, [](const Stream& stream) { return stream.descriptors.empty(); });
  if (start.command.empty() || !wired)
    return fail(ErrorKind::protocol_violation, "a run was started without a command or its streams");
  auto report = Warden(owner, start, std::move(reaper), std::move(post)).serve();
  Reaper::kill_all(0);  // what a failure or an early cancellation left
  return report;
}

}  // namespace stockade
