#include "jobs/trial/agent.h"

#include <sysexits.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/path.h"
#include "jobs/trial/agent_box.h"
#include "jobs/trial/recording.h"

namespace stockade::trial {
namespace {

constexpr Duration preflight_timeout = 2min;

// The command is the operator's own, so here an exit code can be believed.
Error preflight_failure(const RunResult& ran, const std::string& said) {
  const Outcome& outcome = ran.outcome;
  const auto lines = split(trim(said), '\n');
  std::string message = outcome.exit_code ? str("the preflight exited with {}", *outcome.exit_code)
                                          : str("the preflight ended as {}", name(outcome.status));
  if (!lines.empty()) message += str(": {}", lines.back().substr(0, 500));
  if (outcome.exit_code == EX_NOPERM)
    return {ErrorKind::unauthorized, message, "Renew the agent's credentials."};
  if (outcome.exit_code == EX_TEMPFAIL || outcome.status == Status::wall_time_limit || ran.unreachable)
    return {ErrorKind::provider_unavailable, message, "Try again later."};
  if (ran.denied) return {ErrorKind::preflight_failed, message, "A connection was denied: see --allow-host."};
  return {ErrorKind::preflight_failed, message, "Check the command, and what it needs."};
}

void add_home(const TaskEnvironment& env, StepSpec& run) {
  const BoxDescription& agent = env.baseline.agent;
  const auto is_in_home = [](const Bundle& bundle) { return is_within(bundle.target, home_folder); };
  const bool has_own_home =
      !agent.home.starts_with('/') || agent.home == "/" || std::ranges::any_of(env.bundles, is_in_home);
  const std::string home = has_own_home ? std::string(home_folder) : agent.home;
  if (has_own_home && env.boxes.has_root()) {
    run.add_folder(home, agent.user);
    run.box.environment.variables.insert(run.box.environment.variables.begin(), "HOME=" + home);
  }
  // An image's /etc/profile sets PATH anew, and some agents run each command in a login shell.
  if (!env.task->mocks.empty())
    run.add_text(env.boxes.has_root() ? "/etc/profile.d/stockade.sh" : home + "/.profile",
                 str("PATH={}/bin:$PATH\n", own_inputs));
  if (env.job->setup.home.empty()) return;
  run.copy_in(env.job->setup.home, home, agent.user);
  if (home != home_folder)
    run.files->add_entry({.path = in_layer(home_folder), .mode = S_IFLNK | 0777, .target = home});
}

Result<StepSpec> agents_step(const TaskEnvironment& env, AgentKind kind, std::string step, Duration timeout) {
  const Setup& setup = env.job->setup;
  const Options& options = setup.options;
  Grant grant = env.task->agent;
  grant.timeout = timeout;
  std::ranges::remove_copy(options.allowed_hosts, std::back_inserter(grant.hosts), any_public_server());
  grant.environment.insert(grant.environment.begin(), "TERM=xterm");
  std::ranges::copy(options.box.environment.variables, std::back_inserter(grant.environment));
  std::ranges::copy(placeholders_for(setup.secrets()), std::back_inserter(grant.environment));
  StepSpec run = env.boxes.new_work_step(std::move(step), Role::agent, grant);
  if (kind == AgentKind::agent || kind == AgentKind::oracle) run.box.root.mounts = options.box.root.mounts;
  run.input_files = std::make_unique<Packer>();
  for (const StagedBundle& bundle : env.bundles) {
    TRY(bundle.add_to(*run.input_files, str("{}", run.box.root.more_inputs.size())));
    run.box.root.more_inputs.push_back(bundle.target);
  }
  return run;
}

void set_command(const TaskEnvironment& env, AgentKind kind, StepSpec& run) {
  const Task& task = *env.task;
  const Setup& setup = env.job->setup;
  BoxSpec& spec = run.box;
  if (kind == AgentKind::idle) {
    run.command = helper_command(Helper::describe);
  } else if (kind != AgentKind::agent) {
    run.command = task.solve_command;
    spec.root.other_scratch.emplace_back(solution_folder);
    run.copy_in(task.solution, solution_folder, env.baseline.agent.user);
    std::ranges::copy(task.solution_environment, std::back_inserter(spec.environment.variables));
  } else {
    if (const std::string& workdir = setup.options.box.environment.workdir; !workdir.empty())
      spec.environment.workdir = path_from(env.baseline.workspace, workdir);
    for (const std::string& word : setup.agent)
      run.command.push_back(boost::replace_all_copy(word, "{instruction}", task.instruction));
    if (setup.program.empty()) return;
    const std::string name = "agent/" + base_name(setup.agent.front());
    run.input_files->add_path(name, setup.program);
    run.command.front() = path_from(own_inputs, name);
  }
}

void attach_all(Gateways& gateways, StepSpec& run) {
  for (size_t number = 0; Gateway & gateway : gateways) gateway.attach(number++, run.box, run.channels);
}

}  // namespace

Result<void> run_preflight(const TaskEnvironment& env, Gateways& gateways) {
  StepSpec check = TRY(agents_step(env, AgentKind::agent, "preflight", preflight_timeout));
  check.box.environment.workdir = env.boxes.has_root() ? "/" : "";
  check.command = {"sh", "-c", env.job->setup.preflight};
  check.limits.output = 1_MiB;
  check.channels.error_to_output = true;
  add_home(env, check);
  attach_all(gateways, check);
  const auto staged_inputs = TRY(copy_inputs_if_needed(env, check));
  const RunResult ran = env.boxes.run(std::move(check));
  std::ranges::for_each(gateways, &Gateway::stop);
  TRY(with_context("--preflight", check_ran(ran.outcome)));
  if (ran.outcome.status == Status::ok) return {};
  const Redactor redactor(env.job->setup.private_variables());  // before a secret can be cut in two
  return Failure(preflight_failure(ran, redactor.redact(ran.outcome.standard_output.value_or(""))));
}

Result<StepSpec> step_like_agents(const TaskEnvironment& env, AgentKind kind, Words command) {
  StepSpec run = TRY(agents_step(env, kind, "setup", 30min));
  run.command = std::move(command);
  run.input_files.reset();
  run.box.root.more_inputs.clear();
  env.baseline.add_to(run);
  add_home(env, run);
  return run;
}

Result<void> run_agent(const TaskEnvironment& env, AgentKind kind, Gateways& gateways, Display& display,
                       Work& work) {
  const Task& task = *env.task;
  const bool is_control = kind == AgentKind::reference || kind == AgentKind::idle;
  StepSpec run = TRY(agents_step(env, kind, is_control ? "reference" : "agent", task.agent.timeout));
  env.baseline.add_to(run);
  add_home(env, run);
  if (!is_control) run.limits = env.boxes.agents_limits();
  set_command(env, kind, run);
  MockService mocks(env.boxes, task.mocks, env.job->setup.tool_home);
  mocks.attach(run);
  std::ranges::for_each(gateways, &Gateway::begin_agents_turn);
  attach_all(gateways, run);

  const Redactor redactor(env.job->setup.private_variables());
  const std::string transcript = path_from(work.folder, agent_part);
  Channels& channels = run.channels;
  channels.inputs[STDIN_FILENO] = text_source(task.instruction);
  if (kind != AgentKind::idle) {
    channels.outputs[STDOUT_FILENO] =
        TRY(recording(transcript + "/stdout.txt", redactor, std::move(display.output)));
    channels.outputs[STDERR_FILENO] =
        TRY(recording(transcript + "/stderr.txt", redactor, std::move(display.error)));
  }
  auto ran = run_in_agent_box(env, std::move(run), work);
  work.log = mocks.finish();
  std::ranges::for_each(gateways, &Gateway::stop);
  for (std::string& path : work.outcome.not_copied) path = path_from("/", path);
  if (!ran || (work.layer && !work.layer->is_whole())) work.layer.reset();
  return ran;
}

}  // namespace stockade::trial
