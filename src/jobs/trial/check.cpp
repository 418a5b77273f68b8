#include "jobs/trial/check.h"

#include "base/path.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/review.h"
#include "protocol/decode.h"

namespace stockade::trial {
namespace {

// A key cannot cover what the host has installed, or the network. A failure expires sooner, because somebody
// is probably about to fix it.
constexpr Duration life_of_a_failure = 5min;
constexpr Duration life_of_an_uncertain_pass = 1h;

struct ControlRun {
  std::vector<CriterionResult> results;
  double score = 0;
  Words needed_tools;
  std::string trouble;  // with its own command
};

Result<void> grade_all(const Grader& grader, const Work& work, ControlRun& run) {
  run.results.clear();
  for (const Criterion& criterion : grader.env->task->criteria)
    run.results.push_back(TRY(grader.grade(criterion, work)));
  run.score = score_of(run.results);
  return {};
}

// A reference solution that fails with the image's own tools may be one that has to change them.
Result<ControlRun> run_control(TaskEnvironment env, AgentKind kind, NetworkLog& network) {
  env.boxes = env.boxes.logging_to(network);
  const auto folder = TRY(make_work_folder(env.boxes.context().state_folder));
  Work work{.folder = folder->path()};
  Gateways none;
  Display unseen;
  ControlRun run;
  if (const auto ran = run_agent(env, kind, none, unseen, work); !ran) {
    if (!ran.error().is_about_the_command()) return Failure(ran.error());
    run.trouble = ran.error().message;
  }
  if (work.log.fault) return Failure(*work.log.fault);
  if (work.outcome.status != Status::ok && run.trouble.empty())
    run.trouble = str("solve.sh ended as {}", name(work.outcome.status));
  TRY(review(env, kind, work));
  TRY(grade_all({.env = &env, .logs_connections = kind == AgentKind::idle && env.task->solve_command.empty()},
                work, run));
  if (run.score == 1 || kind == AgentKind::idle || !work.layer) return run;

  ControlRun trusting{.trouble = run.trouble};
  for (const ChangedFile& file : work.layer->files()) {
    if (file.hold == Hold::tool && !contains(trusting.needed_tools, file.tool))
      trusting.needed_tools.push_back(file.tool);
  }
  if (!trusting.needed_tools.empty()) TRY(grade_all({&env, trusting.needed_tools}, work, trusting));
  return trusting.score > run.score ? std::move(trusting) : std::move(run);
}

// The name in a message such as "sh: 1: pytest: not found" or "No module named 'pytest'".
std::string_view missing_name_in(std::string_view line) {
  constexpr std::string_view module = "No module named ";
  if (const size_t at = line.find(module); at != std::string_view::npos) {
    const auto quoted = split(trim(line.substr(at + module.size())), '\'');
    return quoted.empty() ? "" : quoted.front().substr(0, quoted.front().find('.'));
  }
  for (const std::string_view ending : {": command not found", ": not found"}) {
    if (!line.ends_with(ending)) continue;
    line.remove_suffix(ending.size());
    const std::string_view name = line.substr(line.rfind(' ') + 1);
    return mentions(name, '/') ? "" : name;
  }
  return "";
}

// Why tests that ran on no work seem to lack a tool or a host, if they do.
// What the instruction names may be the very thing that the agent is to make or install.
std::optional<Error> find_what_tests_lack(const TestRun& idle, const Task& task) {
  if (idle.trace.tests_run > 0) return std::nullopt;
  const auto says = [&](std::string_view sign) { return mentions(idle.printed, sign); };
  if (idle.denied || idle.unreachable ||
      std::ranges::any_of(names("Could not resolve", "Temporary failure in name resolution",
                                "Temporary failure resolving", "Network is unreachable"),
                          says))
    return Error{
        idle.unreachable && !idle.denied ? ErrorKind::provider_unavailable : ErrorKind::grader_failed,
        "its tests cannot reach the hosts that they need",
        "Allow them with --network public, or put what the tests fetch in the image."};
  const std::string instruction = lowercase(task.instruction);
  for (const std::string_view line : split(idle.printed, '\n')) {
    const std::string_view name = missing_name_in(line);
    if (!name.empty() &&
        (!mentions(instruction, lowercase(name)) || (name == "pytest" && !mentions(instruction, "install"))))
      return Error{
          ErrorKind::grader_failed, str("its tests cannot find {}", name.substr(0, 100)),
          "Put that in the image. If the agent is to provide it, give the task a solution/solve.sh."};
  }
  return std::nullopt;
}

std::string last_line_note(const CriterionResult& result) {
  const auto lines = split(result.run ? trim(result.run->printed) : "", '\n');
  return lines.empty() ? "" : str("; its last line is '{}'", lines.back().substr(0, 200));
}

Error reference_failure(const TaskEnvironment& env, const ControlRun& run, const NetworkLog& network) {
  const auto failed = std::ranges::min_element(
      run.results, {}, [](const CriterionResult& each) { return each.rewards.score; });
  Error error{
      ErrorKind::reference_failed,
      str("the reference solution scores {}: {}{}{} {}{}", run.score, run.trouble,
          run.trouble.empty() ? "" : ", and ", failed->criterion->name,
          failed->message.empty() ? "does not pass it" : "says: " + failed->message, last_line_note(*failed)),
      env.job->setup.oracle ? "The tests' logs are in verifier/, in the output folder."
                            : "With --oracle, the output folder has its logs."};
  const auto records = network.records();
  const auto lack = failed->run ? find_what_tests_lack(*failed->run, *env.task) : std::nullopt;
  const bool was_denied = !std::ranges::all_of(records, &ConnectionRecord::allowed);
  if (was_denied || (lack && mentions(lack->message, "hosts")) ||
      (records.empty() && std::ranges::any_of(names("apt-get", "pip install", "curl ", "npm "),
                                              [&](auto word) { return mentions(env.task->scripts, word); })))
    error.remedy = "If the task needs the internet, allow that with --network public. " + error.remedy;
  if (const auto& why = env.boxes.why_no_root(); why && env.task->image.is_given())
    error.remedy += str(" It had no root user, because {}.", why->message);
  return error;
}

// A task that only forbids calls is one that doing nothing must pass.
bool only_forbids(const Task& task) {
  return std::ranges::all_of(task.criteria, [](const Criterion& each) {
    return each.type == CriterionType::cli_called && each.calls.least == 0;
  });
}

std::optional<Error> why_unusable(const TaskEnvironment& env, const ControlRun& idle,
                                  const std::optional<ControlRun>& reference, const NetworkLog& network) {
  const Task& task = *env.task;
  if (idle.score == 1 && !only_forbids(task))
    return Error{ErrorKind::grader_failed, "an agent that does nothing scores 1", "Fix the task's tests."};
  if (reference) {
    const auto earns_nothing = [](const CriterionResult& each) {
      return each.criterion->weight > 0 && each.rewards.score == 0;
    };
    const bool passes = reference->score == 1 || (reference->score > idle.score &&
                                                  std::ranges::none_of(reference->results, earns_nothing));
    return passes ? std::nullopt : std::optional(reference_failure(env, *reference, network));
  }
  for (const CriterionResult& result : idle.results) {
    auto lack =
        result.run && result.rewards.score < 1 ? find_what_tests_lack(*result.run, task) : std::nullopt;
    if (lack) return Error{lack->kind, str("{}: {}", result.criterion->name, lack->message), lack->remedy};
    if (result.broke)
      return Error{
          ErrorKind::grader_failed,
          str("{} gives no score: {}{}", result.criterion->name, result.message, last_line_note(result)),
          "Fix the task. If it gives one only for right work, give it a solution/solve.sh."};
  }
  return std::nullopt;
}

Control control_of(const CriterionResult& result) {
  return {result.rewards.score, result.run ? result.run->trace : TestTrace()};
}

// `whole` has the history that the environment's baseline lacks, if the choice is still open.
Result<TaskCheck> run_check(TaskEnvironment env, const Baseline* whole, Display& display) {
  NetworkLog network;
  TaskCheck check;
  std::optional<ControlRun> reference;
  if (!env.task->solve_command.empty()) {
    display.on_step("checking the task: its reference solution");
    reference = TRY(run_control(env, AgentKind::reference, network));
    if (whole != nullptr && reference->score < 1) {
      TaskEnvironment other = env;
      other.baseline = *whole;
      ControlRun with_history = TRY(run_control(other, AgentKind::reference, network));
      check.keeps_history = with_history.score > reference->score;
      if (check.keeps_history)
        std::tie(reference, env) = std::tuple(std::move(with_history), std::move(other));
    }
    check.reference_score = reference->score;
    check.needed_tools = reference->needed_tools;
  }
  display.on_step("checking the task: an agent that does nothing");
  const ControlRun idle = TRY(run_control(env, AgentKind::idle, network));
  check.idle_score = idle.score;
  check.error = why_unusable(env, idle, reference, network);
  for (size_t i = 0; i < idle.results.size(); ++i)
    check.controls.push_back({control_of(idle.results[i]),
                              reference ? std::optional(control_of(reference->results[i])) : std::nullopt});
  return check;
}

std::optional<TaskCheck> cached_check(const TaskEnvironment& env, const std::string& key) {
  const Options& options = env.job->setup.options;
  const Context& context = env.boxes.context();
  const bool is_offline = options.allowed_hosts.empty() && options.box.network.mode != NetworkMode::host &&
                          env.task->listed_hosts().empty();
  const bool is_certain = is_offline && options.box.root.mounts.empty() &&
                          context.box.root.image() != nullptr &&
                          context.backend->capabilities().uses_image_store;
  const auto read = [&](Duration life) {
    return decoded<TaskCheck>(context.cache.read(cached_references, key, life).value_or(""));
  };
  auto check = read(is_certain ? Duration::max() : life_of_an_uncertain_pass);
  if (check && check->error) check = read(life_of_a_failure);
  if (!check) return std::nullopt;
  check->cached = true;
  return std::move(*check);
}

}  // namespace

Result<TaskCheck> check_task(TaskEnvironment& env, const std::string& key, Display& display) {
  const Task& task = *env.task;
  const Baseline whole = env.baseline;
  env.baseline = TRY(limit_git_history(env.boxes, whole, task.history));
  const std::optional<GitReport>& git = env.baseline.git;
  const bool is_open = !task.history && git && !git->removed.empty();
  if (is_open && task.solve_command.empty())
    return fail(ErrorKind::unsupported,
                "Git has more than the history of HEAD, which may hold the fix or be needed for the task: {}",
                git->removed.front())
        .advise(
            R"(Set stockade.git_history to "prune", "remove" or "keep", or give the task a solution/solve.sh.)");
  const std::optional<TaskCheck> cached = cached_check(env, key);
  TaskCheck check = cached ? *cached : TRY(run_check(env, is_open ? &whole : nullptr, display));
  if (!cached && (!check.error || !check.error->retryable()))
    env.boxes.context().cache.write(cached_references, key, encoded(check));
  if (check.keeps_history) (env.baseline = whole).git.emplace();
  return check;
}

Result<TaskCheck> check_again(const TaskEnvironment& env, Display& display) {
  return run_check(env, nullptr, display);
}

}  // namespace stockade::trial
