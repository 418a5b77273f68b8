#include "jobs/trial/agent_box.h"

#include "base/file.h"
#include "base/path.h"
#include "embedded/jobs_trial.h"
#include "protocol/decode.h"
#include "protocol/unpacker.h"
#include "proxy/proxy.h"

namespace stockade::trial {
namespace {

// The image's entry point, the agent and the search for its services, which all share one box.
class AgentBox {
 public:
  AgentBox(const TaskEnvironment& env, Work& work)
      : env_(&env), work_(&work), cancel_fd_(env.boxes.cancel_fd()) {}

  Result<void> run(StepSpec step) {
    const Backend& backend = *env_->boxes.context().backend;
    BoxSpec lasting_spec = step.box;
    lasting_spec.lifetime = lasting;
    const bool lasts = backend.check_can_last(lasting_spec).has_value();
    if (lasts) step.box.lifetime = lasting;
    const auto staged_inputs = TRY(copy_inputs_if_needed(*env_, step));
    RunSpec run = env_->boxes.finish(std::move(step));
    std::optional<Proxy> proxy;
    if (!run.allowed_hosts.empty()) {
      proxy.emplace(run.allowed_hosts, *run.network_log, run.step).prepare(run.box);
      proxy->attach(run.channels);
    }
    auto box = std::make_unique<Box>(backend, run.box, std::move(run.inputs.archive));
    TRY(start_services(*box, run));
    work_->layer = std::make_unique<WorkLayer>(env_->boxes.context().state_folder);
    if (!lasts) fetch_work(run.channels);
    work_->outcome = box->run(run.command, run.limits, std::move(run.channels), cancel_fd_);
    proxy.reset();
    // A box that has ended for its own excess has said so, and not through its command.
    if (const auto lost = lasts && work_->outcome.error ? box->why_lost() : std::nullopt;
        lost && lost->blame() == Blame::request && lost->kind == ErrorKind::invalid_request)
      return lose_work(*lost);
    TRY(check_ran(work_->outcome));
    if (!lasts) return box->close();
    return collect_work(std::make_unique<Services>(std::move(box), run.limits), run.box.network.mode);
  }

 private:
  Result<void> start_services(Box& box, RunSpec& run) const {
    const Task& task = *env_->task;
    const bool has_own_image = env_->boxes.has_root() && task.image.is_given();
    const auto settings =
        has_own_image ? env_->boxes.context().backend->settings_of(*run.box.root.image()) : std::nullopt;
    const Words entrypoint = settings ? settings->entrypoint : Words();
    if (entrypoint.empty() && !task.health_check) return {};
    const HealthCheck check = task.health_check.value_or(HealthCheck{"true"});
    Words command{"sh",
                  "-c",
                  std::string(embedded::start_services_sh),
                  "start_services",
                  check.command,
                  str("{}", check.interval)};
    command.insert(command.end(), entrypoint.begin(), entrypoint.end());
    Limits limits = run.limits;
    limits.wall_time = std::chrono::seconds(static_cast<int64_t>(check.timeout) + 60);
    limits.cpu_time = no_limits.cpu_time;
    Channels channels{.files_in = std::move(run.channels.files_in), .takes_layer = true, .files_root = "/"};
    const Outcome outcome = box.run(std::move(command), limits, std::move(channels), cancel_fd_);
    if (outcome.status == Status::ok) return {};
    TRY(with_context("ENTRYPOINT", check_ran(outcome)));
    return invalid("task.toml: environment: healthcheck: it does not succeed")
        .advise("Fix the task's image.");
  }

  void fetch_work(Channels& channels) const {
    channels.files_root = "/";
    channels.fidelity = env_->boxes.has_root() ? Fidelity::changes : Fidelity::exact;
    channels.files_out = work_->layer->sink();
    const auto& mounts = env_->job->setup.options.box.root.mounts;
    for (const std::string& place : env_->baseline.places) {
      if (std::ranges::count(mounts, place, &Mount::target) == 0)
        channels.fetches.push_back({in_layer(place), in_layer(place)});
    }
  }

  Result<void> lose_work(const Error& why) const {
    work_->layer.reset();
    if (!work_->outcome.error) return {};
    work_->outcome.error.reset();
    work_->outcome.status = mentions(why.message, "memory") ? Status::memory_limit : Status::disk_limit;
    return {};
  }

  // The helper may be killed by what the agent has left. The warden packs the files even then.
  Result<void> collect_work(std::unique_ptr<Services> box, NetworkMode network) const {
    Channels channels;
    fetch_work(channels);
    const Words command = helper_command(Helper::suspend, {network == NetworkMode::host ? "own" : "all"});
    const Outcome outcome = box->run(command, std::move(channels), cancel_fd_);
    if (outcome.blame() == Blame::infrastructure || outcome.status == Status::cancelled)
      TRY(check_ran(outcome));
    work_->outcome.not_copied = outcome.not_copied;
    work_->ports = decoded<Ports>(outcome.standard_output.value_or("")).value_or(Ports());
    if (work_->ports.empty()) return box->close();
    work_->ports.resize(std::min(work_->ports.size(), most_connections));
    box->offer(work_->ports);
    box->run(helper_command(Helper::resume), {}, cancel_fd_);
    work_->services = std::move(box);
    return {};
  }

  const TaskEnvironment* env_;
  Work* work_;
  int cancel_fd_;
};

}  // namespace

Result<void> run_in_agent_box(const TaskEnvironment& env, StepSpec step, Work& work) {
  return AgentBox(env, work).run(std::move(step));
}

Result<std::unique_ptr<TemporaryFolder>> copy_inputs_if_needed(const TaskEnvironment& env, StepSpec& run) {
  if (!env.boxes.has_root() || env.boxes.context().backend->capabilities().is_local) return nullptr;
  auto folder = TRY(make_work_folder(env.boxes.context().state_folder));
  const std::string inputs = path_from(folder->path(), workspace_part);
  Unpacker unpacker(TRY(open_folder(inputs)), {.links = true});
  TRY(transfer(*std::exchange(run.input_files, nullptr), unpacker));
  TRY(open_to_all(TRY(open_folder(folder->path())).get()));
  run.copy_in(inputs, own_inputs);
  for (size_t i = 0; const std::string& place : std::exchange(run.box.root.more_inputs, {}))
    run.copy_in(str("{}/{}", inputs, i++), place);
  return folder;
}

}  // namespace stockade::trial
