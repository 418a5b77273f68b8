#include "jobs/trial/agent.h"

#include <sysexits.h>
#include <unistd.h>

#include "base/path.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/redact.h"
#include "jobs/trial/workspace/restore.h"

namespace stockade::trial {
namespace {

constexpr Duration preflight_timeout = 2min;

std::string with_instruction(std::string word, const std::string& instruction) {
  constexpr std::string_view placeholder = "{instruction}";
  for (size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos; at += instruction.size())
    word.replace(at, placeholder.size(), instruction);
  return word;
}

// The command is the operator's own, so here an exit code can be believed.
Error preflight_failure(const StepResult& ran, const std::string& said) {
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

Result<StepSpec> agents_step(const AgentsBox& agent, std::string step, Duration timeout) {
  const Options& options = agent.setup->options;
  Grant grant = agent.task->agent;
  grant.timeout = timeout;
  std::ranges::copy(options.allowed_hosts, std::back_inserter(grant.hosts));
  std::ranges::copy(options.box.environment.variables, std::back_inserter(grant.environment));
  StepSpec run = agent.boxes->new_step(std::move(step), Role::agent, grant);
  run.box.root.mounts = options.box.root.mounts;
  run.input_files = std::make_unique<Packer>();
  for (const StagedBundle& bundle : *agent.bundles) {
    TRY(bundle.add_to(*run.input_files, str("{}", run.box.root.more_inputs.size())));
    run.box.root.more_inputs.push_back(bundle.target);
  }
  return run;
}

void set_command(const Task& task, const Setup& setup, Actor actor, StepSpec& run) {
  BoxSpec& spec = run.box;
  if (actor == Actor::reference)
    std::erase_if(spec.root.mounts, [](const Mount& mount) { return mount.writable; });
  if (actor != Actor::agent) {
    run.command = task.solve_command;
    run.input_files->add_path(str("{}", spec.root.more_inputs.size()), task.solution);
    spec.root.more_inputs.emplace_back(solution_folder);
    std::ranges::copy(task.solution_environment, std::back_inserter(spec.environment.variables));
    return;
  }
  if (!setup.options.box.environment.workdir.empty())
    spec.environment.workdir = setup.options.box.environment.workdir;
  for (const std::string& word : setup.agent) run.command.push_back(with_instruction(word, task.instruction));
  if (setup.program.empty()) return;
  const std::string name = "agent/" + base_name(setup.agent.front());
  run.input_files->add_path(name, setup.program);
  run.command.front() = path_from(own_inputs, name);
}

}  // namespace

Result<void> AgentsBox::preflight() const {
  StepSpec check = TRY(agents_step(*this, "preflight", preflight_timeout));
  check.box.environment.workdir.clear();
  check.command = {"sh", "-c", setup->preflight};
  check.limits.output = 1_MiB;
  check.channels.error_to_output = true;
  if (!setup->home.empty()) check.copy_in(setup->home, home_folder);
  const StepResult ran = boxes->run(std::move(check));
  TRY(with_context("--preflight", check_ran(ran.outcome)));
  if (ran.outcome.status == Status::ok) return {};
  const Redactor redactor(setup->options.box.environment.variables);  // before a secret can be cut in two
  return Failure(preflight_failure(ran, redactor.redact(ran.outcome.standard_output.value_or(""))));
}

Result<void> AgentsBox::run(Actor actor, Work& work, std::unique_ptr<Sink> shown_output,
                            std::unique_ptr<Sink> shown_error) const {
  const auto part = [&](std::string_view name) { return path_from(work.folder, name); };
  StepSpec run =
      TRY(agents_step(*this, actor == Actor::reference ? "reference" : "agent", task->agent.timeout));
  if (actor != Actor::reference) run.limits = boxes->agents_limits();
  set_command(*task, *setup, actor, run);
  MockService mocks(*boxes, task->mocks, setup->tool_home);
  mocks.attach(run);

  run.copy_in(prepared, app_folder);
  if (!setup->home.empty()) run.copy_in(setup->home, home_folder);
  for (const char* name : {"agent", "artifacts"})
    run.files().add_folder(path_from(logs_folder.substr(1), name));
  Channels& channels = run.channels;
  channels.inputs[STDIN_FILENO] = text_source(task->instruction);
  channels.outputs[STDOUT_FILENO] = TRY(recording(part(agent_part) + "/stdout.txt", std::move(shown_output)));
  channels.outputs[STDERR_FILENO] = TRY(recording(part(agent_part) + "/stderr.txt", std::move(shown_error)));
  channels.fidelity = Fidelity::whole;
  TRY(run.copy_out(app_folder, part(workspace_part)));
  TRY(run.copy_out(logs_folder, part(logs_part)));

  StepResult ran = boxes->run(std::move(run));
  work.log = mocks.finish();
  work.outcome = std::move(ran.outcome);
  work.lost = !ran.copied_out_whole;
  TRY(check_ran(work.outcome));
  if (work.lost) return {};
  const Restoration plan{prepared, part(workspace_part), part(replaced_part), Protection(task->protect),
                         boxes->system_places()};
  work.restored = TRY(with_kind(ErrorKind::io_failed, restore(plan)));
  return {};
}

}  // namespace stockade::trial
