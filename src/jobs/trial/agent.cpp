#include "jobs/trial/agent.h"

#include <sysexits.h>
#include <unistd.h>

#include "base/path.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/recording.h"
#include "jobs/trial/redact.h"
#include "jobs/trial/workspace/restore.h"

namespace stockade {
namespace {

constexpr Duration preflight_timeout = 2min;

std::string with_instruction(std::string word, const std::string& instruction) {
  constexpr std::string_view placeholder = "{instruction}";
  for (size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos; at += instruction.size())
    word.replace(at, placeholder.size(), instruction);
  return word;
}

// The command is the operator's own, so here an exit code can be believed.
Error preflight_failure(const Visited& visited, const std::string& said) {
  const Outcome& outcome = visited.outcome;
  const auto lines = split(trim(said), '\n');
  const std::string message =
      str("the preflight {}{}{}",
          outcome.exit_code ? str("exited with {}", *outcome.exit_code)
                            : str("ended as {}", name(outcome.status)),
          lines.empty() ? "" : ": ", lines.empty() ? "" : lines.back().substr(0, 500));
  if (outcome.exit_code == EX_NOPERM)
    return {ErrorKind::unauthorized, message, "Renew the agent's credentials."};
  if (outcome.exit_code == EX_TEMPFAIL || outcome.status == Status::wall_time_limit || visited.unreachable)
    return {ErrorKind::provider_unavailable, message, "Try again later."};
  return {ErrorKind::preflight_failed, message,
          visited.denied ? "A connection was denied: see --allow-host."
                         : "Check the command, and what it needs."};
}

}  // namespace

Result<Booking> AgentsBox::book(std::string step, Duration timeout) const {
  const Options& options = setup_->options;
  Grant grant = task_->agent;
  grant.timeout = timeout;
  std::ranges::copy(options.allowed_hosts, std::back_inserter(grant.hosts));
  std::ranges::copy(options.policy.environment, std::back_inserter(grant.environment));
  Booking booking = boxes_->book(std::move(step), Role::agent, grant);
  booking.policy.mounts = options.policy.mounts;
  booking.inputs = std::make_unique<Packer>();
  for (const StagedBundle& bundle : *bundles_) {
    TRY(bundle.add_to(*booking.inputs, str("{}", booking.policy.more_inputs.size())));
    booking.policy.more_inputs.push_back(bundle.target());
  }
  return booking;
}

Result<void> AgentsBox::preflight() const {
  Booking check = TRY(book("preflight", preflight_timeout));
  check.policy.workdir.clear();
  check.command = {"sh", "-c", setup_->preflight};
  check.limits.output = 1_MiB;
  check.channels.error_to_output = true;
  if (!setup_->home.empty()) check.bring(setup_->home, home_folder);
  const Visited visited = boxes_->run(std::move(check));
  TRY(with_context("--preflight", check_ran(visited.outcome)));
  if (visited.outcome.status == Status::ok) return {};
  const Redactor redactor(setup_->options.policy.environment);  // before a line is cut
  return Failure(preflight_failure(visited, redactor.redact(visited.outcome.standard_output.value_or(""))));
}

void AgentsBox::set_command(Actor actor, Booking& booking) const {
  Policy& policy = booking.policy;
  if (actor != Actor::reference) booking.limits = boxes_->agents_limits();
  if (actor == Actor::reference)
    std::erase_if(policy.mounts, [](const Mount& mount) { return mount.writable; });
  if (actor != Actor::agent) {
    booking.command = task_->solve_command;
    booking.inputs->add_path(str("{}", policy.more_inputs.size()), task_->solution);
    policy.more_inputs.emplace_back(solution_folder);
    std::ranges::copy(task_->solution_environment, std::back_inserter(policy.environment));
    return;
  }
  if (!setup_->options.policy.workdir.empty()) policy.workdir = setup_->options.policy.workdir;
  for (const std::string& word : setup_->agent)
    booking.command.push_back(with_instruction(word, task_->instruction));
  if (setup_->program.empty()) return;
  const std::string name = "agent/" + base_name(setup_->agent.front());
  booking.inputs->add_path(name, setup_->program);
  booking.command.front() = path_from(own_inputs, name);
}

Result<void> AgentsBox::run(Actor actor, Work& work, std::unique_ptr<Sink> shown_output,
                             std::unique_ptr<Sink> shown_error) const {
  const auto part = [&](std::string_view name) { return path_from(work.folder, name); };
  Booking turn = TRY(book(actor == Actor::reference ? "reference" : "agent", task_->agent.timeout));
  set_command(actor, turn);
  MockService mocks(*boxes_, task_->mocks, setup_->tool_home);
  mocks.attach(turn);

  turn.bring(prepared_, app_folder);
  if (!setup_->home.empty()) turn.bring(setup_->home, home_folder);
  for (const char* name : {"agent", "artifacts"})
    turn.files().add_folder(path_from(logs_folder.substr(1), name));
  Channels& channels = turn.channels;
  channels.inputs[STDIN_FILENO] = text_source(task_->instruction);
  channels.outputs[STDOUT_FILENO] = TRY(recording(part(agent_part) + "/stdout.txt", std::move(shown_output)));
  channels.outputs[STDERR_FILENO] = TRY(recording(part(agent_part) + "/stderr.txt", std::move(shown_error)));
  channels.fidelity = Fidelity::whole;
  TRY(turn.take(app_folder, part(workspace_part)));
  TRY(turn.take(logs_folder, part(logs_part)));

  Visited visited = boxes_->run(std::move(turn));
  work.log = mocks.finish();
  work.outcome = std::move(visited.outcome);
  work.lost = !visited.taken_whole;
  TRY(check_ran(work.outcome));
  if (work.lost) return {};
  work.restored =
      TRY(with_kind(ErrorKind::io_failed, restore({prepared_, part(workspace_part), part(replaced_part),
                                            Protection(task_->protect), boxes_->system_places()})));
  return {};
}

}  // namespace stockade
