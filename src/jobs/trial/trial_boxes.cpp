#include "jobs/trial/trial_boxes.h"

#include "base/path.h"
#include "box/box.h"
#include "proxy/proxy.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade {
namespace {

constexpr Bytes usual_output = 256_MiB;

// The first three are Harbor's. The processes fit on a node that gives each Pod 256.
StatedLimits usual_limits() {
  using enum Limit;
  StatedLimits limits;
  for (const auto& [limit, value] : {std::pair(cpus, "1"),
                                     {memory, "2G"},
                                     {disk, "10G"},
                                     {processes, "240"},
                                     {open_files, "4096"},
                                     {stack, "8M"}})
    best_effort(limits.set(limit, value));
  return limits;
}

// More than the box can use in that time, so that the clock decides.
Duration ample_cpu_time(const Limits& limits) {
  const double seconds =
      (in_seconds(limits.wall_time) * static_cast<double>(limits.millicpus + 1000) / 1000) + 60;
  return std::chrono::seconds(static_cast<int64_t>(std::min(seconds, in_seconds(10'000h))));
}

class WatchedUnpacker : public Unpacker {
 public:
  WatchedUnpacker(std::vector<Destination> destinations, Rules rules, bool& finished)
      : Unpacker(std::move(destinations), rules), finished_(&finished) {}

  Result<void> finish() override {
    TRY(Unpacker::finish());
    *finished_ = true;
    return {};
  }

 private:
  bool* finished_;
};

}  // namespace

Packer& Booking::files() {
  if (!files_in) files_in = std::make_unique<Packer>(Fidelity::whole);
  return *files_in;
}

void Booking::bring(const std::string& folder, std::string_view place) {
  files().add_path(std::string(place.substr(1)), folder);
}

Result<void> Booking::take(std::string_view place, const std::string& folder) {
  const std::string name(place.substr(1));
  TRY(make_folder(folder));
  landings.push_back({TRY(make_folder(parent_of(folder))), name, base_name(folder)});
  channels.fetches.push_back({name, name});
  return {};
}

TrialBoxes::TrialBoxes(Context context, const Options& options, const Task& task, const Words& secrets,
             NetworkLog& network)
    : context_(std::move(context)), options_(&options), task_(&task), network_(&network) {
  Policy& policy = context_.policy = options.policy;
  policy.hidden = secrets;
  policy.workdir = task.workdir;
  if (policy.image.empty() && options.backend != "native") policy.image = task.image;
  std::erase_if(policy.mounts, [](const Mount& mount) { return mount.writable; });
  std::erase_if(policy.environment,
                [](const std::string& variable) { return !variable.starts_with("PATH="); });
}

StatedLimits TrialBoxes::stated_limits() const {
  return options_->limits.over(task_->limits).over(usual_limits());
}

Booking TrialBoxes::book(std::string step, Role role, const Grant& grant) const {
  Booking booking{std::move(step), context_.policy, grant.hosts};
  Policy& policy = booking.policy;
  policy.role = role;
  policy.single_run = true;
  policy.inputs = own_inputs;
  policy.home = home_folder;
  policy.other_scratch.insert(policy.other_scratch.end(), {policy.home, std::string(logs_folder)});
  policy.environment.insert(policy.environment.begin(), grant.environment.begin(), grant.environment.end());
  policy.environment.insert(policy.environment.begin(), str("USER={}", box_name));

  Limits& limits = booking.limits = stated_limits().resolve();
  limits.wall_time = grant.timeout;
  limits.cpu_time = ample_cpu_time(limits);
  limits.output = usual_output;
  limits.file_size = limits.disk;
  return booking;
}

Booking TrialBoxes::book_housekeeping(Words command) const {
  Booking booking = book("setup", Role::tool, {.timeout = 30min});
  booking.command = std::move(command);
  booking.policy.network = Network::none;
  booking.policy.no_loopback = false;
  booking.policy.workdir.clear();
  booking.policy.mounts.clear();
  booking.channels.fidelity = Fidelity::whole;
  return booking;
}

Limits TrialBoxes::agents_limits() const {
  const StatedLimits stated = stated_limits();
  Limits limits = stated.resolve();
  if (!stated.states(Limit::wall_time)) limits.wall_time = task_->agent.timeout;
  if (!stated.states(Limit::cpu_time)) limits.cpu_time = ample_cpu_time(limits);
  if (!stated.states(Limit::output)) limits.output = usual_output;
  if (!stated.states(Limit::file_size)) limits.file_size = limits.disk;
  return limits;
}

Visited TrialBoxes::run(Booking booking, int cancel_fd) const {
  Visited visited;
  Words refused;
  Channels& channels = booking.channels;
  channels.files_root = "/";
  channels.files_in = std::move(booking.files_in);
  const Unpacker::Rules rules{booking.limits.disk, channels.fidelity == Fidelity::whole, &refused};
  channels.files_out =
      std::make_unique<WatchedUnpacker>(std::move(booking.landings), rules, visited.taken_whole);

  // A mode that the operator states beats the task's hosts.
  if (options_->network_stated && booking.policy.network != Network::loopback) booking.hosts.clear();
  Proxy proxy(std::move(booking.hosts), *network_, std::move(booking.step));
  proxy.prepare(booking.policy);
  proxy.attach(channels);

  Box box(*context_.backend, std::move(booking.policy), std::move(booking.inputs));
  Outcome& outcome = visited.outcome =
      box.run(std::move(booking.command), booking.limits, std::move(channels), cancel_fd);
  proxy.stop();
  if (auto closed = box.close(); !closed && !outcome.error) outcome.fail_with(std::move(closed.error()));
  outcome.not_copied.insert(outcome.not_copied.end(), refused.begin(), refused.end());
  for (std::string& path : outcome.not_copied) path = path_from("/", path);
  visited.denied = proxy.denied_any();
  visited.unreachable = proxy.failed_to_reach_any();
  return visited;
}

Context TrialBoxes::context_for(Role role) const {
  Context context = context_;
  context.policy.role = role;
  context.policy = context.tools_policy();
  if (context_.policy.network == Network::loopback) context.policy.network = Network::loopback;
  context.policy.no_loopback = context_.policy.no_loopback;
  return context;
}

Words TrialBoxes::system_places() const {
  Words places(system_folders.begin(), system_folders.end());
  places.insert(places.end(), {"/etc", "/opt", "/dev/null"});
  for (const Mount& mount : context_.policy.mounts) places.push_back(mount.target);
  return places;
}

}  // namespace stockade
