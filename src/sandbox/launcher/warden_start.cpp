#include "sandbox/launcher/warden_start.h"

#include <sys/prctl.h>

#include <csignal>

#include "sandbox/launcher/cgroups.h"
#include "sandbox/launcher/root.h"
#include "sandbox/warden/cgroup_meter.h"
#include "sandbox/warden/init.h"

namespace stockade::sandbox {
namespace {

Result<void> die_with_launcher() {
  return sys(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the warden to its launcher");
}

Result<void> close_launchers_descriptors(const WardenStart& start, const Link& stream) {
  std::vector<int> kept{stream.fd(),           start.network.made.get(),   start.network.launcher.get(),
                        start.host_proc.get(), start.spool.writable.get(), start.spool.read_only.get(),
                        start.launcher.get()};
  for (const auto& [kind, file] : start.cgroups) kept.push_back(file.get());
  if (start.interception != nullptr) kept.push_back(start.interception->listener());
  if (start.disk != nullptr) kept.insert(kept.end(), {start.disk->alarm(), start.disk->wardens_end()});
  return close_all_except(std::move(kept));
}

// The program has the warden's user ID. Being non-dumpable keeps it out of the warden's memory and
// descriptors, and the seccomp filter keeps it from the warden's limits and priority.
Result<void> become_unprivileged(WardenStart& start) {
  TRY(start.network.join());
  start.cgroups.clear();
  start.host_proc.close();
  STEP("warden: drop the privileges", drop_privileges(start.user));
  TRY(sys(prctl(PR_SET_DUMPABLE, 0), "make the warden non-dumpable"));
  return die_with_launcher();  // a change of user clears it
}

// Takes the counters out of `files`, and leaves those that the program's process needs.
ExecSetup setup_for(const WardenStart& start, const Limits& limits, CgroupFds& files) {
  ExecSetup setup{.program = {.user = start.user,
                              .has_cpu_quota = std::ranges::any_of(start.plan->hierarchies, &Hierarchy::cpu),
                              .counts_processes = !files.contains(CgroupFile::pids_events),
                              .interpreter = start.interpreter}};
  CgroupFds counters;
  for (auto& [kind, file] : std::exchange(files, {})) {
    if (kind == CgroupFile::folder) setup.program.cgroup = file.get();
    if (kind == CgroupFile::pids_max) {
      setup.pids_max = std::move(file);
    } else {
      (kind == CgroupFile::members || kind == CgroupFile::folder ? files : counters)
          .emplace(kind, std::move(file));
    }
  }
  setup.meter = std::make_shared<CgroupMeter>(CgroupCounters(std::move(counters)), limits);
  return setup;
}

Result<void> serve_one_command(Init& init, WardenStart& start, const std::shared_ptr<Link>& stream) {
  Start command = TRY(expect<Start>(*stream, "the owner"));
  if (!command.listeners.empty()) TRY(start.network.join());

  ExecSetup setup = setup_for(start, command.limits, start.cgroups);
  setup.spool = std::move(start.spool);
  setup.program.enter_box = [&start]() -> Result<void> {
    TRY(join_cgroups(start.cgroups));
    TRY(enter_cgroup_namespace());
    // When the host runs short, it should take a program rather than those who would report it.
    TRY(write_setting("self/oom_score_adj", "1000", start.host_proc.get()));
    if (start.plan->hides_proc) TRY(hide_proc());
    return start.network.join();
  };
  init.prepare(stream, std::move(command), std::move(setup));
  TRY(become_unprivileged(start));
  return init.run_until_idle();
}

// One that the launcher has handed over, and whose Start has not arrived.
struct PendingCommand {
  std::shared_ptr<Link> stream;
  Fd in_use;
  std::string cgroup;
  CgroupFds files;
};

Result<PendingCommand> receive_command(Link& launcher, const Handover& handover) {
  PendingCommand command{std::make_shared<Link>(TRY(launcher.take_descriptor()), Link::Peer::trusted),
                         TRY(launcher.take_descriptor()), handover.cgroup};
  for (const uint8_t kind : handover.files)
    command.files.emplace(CgroupFile{kind}, TRY(launcher.take_descriptor()));
  return command;
}

// Returns whether the command is no longer pending.
bool try_to_start(Init& init, const WardenStart& start, PendingCommand& pending, const Poll& poll) {
  auto message = pending.stream->read(poll) ? pending.stream->next().value_or(Cancel{}) : Cancel{};
  auto* command = message ? std::get_if<Start>(&*message) : nullptr;
  if (command == nullptr) return message || pending.stream->ended();

  ExecSetup setup = setup_for(start, command->limits, pending.files);
  setup.program.user.keeps_groups = true;  // the warden has dropped them already, and the right to try
  setup.program.enter_box = [&pending] { return join_cgroups(pending.files); };
  setup.cgroup = pending.cgroup;
  setup.processes = start.plan->lifetime.processes;
  setup.in_use = std::move(pending.in_use);
  init.prepare(pending.stream, std::move(*command), std::move(setup));
  return true;
}

// It ends only when the launcher kills it.
Result<void> serve_many_commands(Init& init, WardenStart& start, Link& first_stream) {
  TRY(enter_cgroup_namespace());
  TRY(become_unprivileged(start));
  first_stream.close();

  Link launcher(std::move(start.launcher), Link::Peer::trusted);
  std::list<PendingCommand> pending;
  while (!launcher.ended()) {
    Poll poll;
    launcher.watch(poll);
    for (const PendingCommand& each : pending) each.stream->watch(poll);
    TRY(init.run_once(poll));
    pending.remove_if([&](PendingCommand& each) { return try_to_start(init, start, each, poll); });
    TRY(launcher.read(poll));
    while (const auto message = TRY(launcher.next()))
      pending.push_back(TRY(receive_command(launcher, std::get<Handover>(*message))));
  }
  return {};
}

}  // namespace

Result<void> run_warden(WardenStart start, const std::shared_ptr<Link>& stream) {
  const NativePlan& plan = *start.plan;
  WardenSetup setup{.scratch_kind = plan.scratch, .interception = start.interception};
  TRY(die_with_launcher());
  TRY(close_launchers_descriptors(start, *stream));
  if (shows_network(plan)) TRY(start.network.join());
  if (Fd scratch = STEP("warden: mount scratch and /proc",
                        finish_root(plan, start.user, start.limits.disk, start.shown_memory)))
    setup.scratch.push_back(std::move(scratch));
  if (start.disk != nullptr) setup.disk_alarm = TRY(start.disk->attach_warden());

  Init init(std::move(setup), TRY(Reaper::open()));
  return start.launcher ? serve_many_commands(init, start, *stream) : serve_one_command(init, start, stream);
}

}  // namespace stockade::sandbox
