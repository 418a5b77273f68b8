#include "jobs/trial/trial.h"

#include "formats/outcome_json.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/report.h"
#include "jobs/trial/review.h"

namespace stockade::trial {
namespace {

// The steps of one attempt at a task that has been admitted.
class TrialSteps {
 public:
  TrialSteps(TaskEnvironment env, const TaskCheck& check, Display& display, TrialReport& report)
      : env_(std::move(env)), setup_(&env_.job->setup), check_(&check), display_(&display), report_(&report) {
    env_.boxes = env_.boxes.logging_to(report.network);
    for (const GatewayRoute& route : setup_->gateways)
      gateways_.emplace_back(route, setup_->options.box.environment.variables,
                             setup_->options.box.network.upstream);
  }

  Result<double> run(Work& work) {
    auto score = run_steps(work);
    for (const Gateway& gateway : gateways_) report_->gateways.push_back(gateway.report());
    if (const auto services = std::move(work.services); services && score) TRY(services->close());
    return score;
  }

 private:
  Result<double> run_steps(Work& work) {
    if (!setup_->preflight.empty()) {
      display_->on_step("preflight");
      TRY(run_preflight(env_, gateways_));
    }
    display_->on_step("");
    const AgentKind kind = setup_->oracle ? AgentKind::oracle : AgentKind::agent;
    const auto began = Clock::now();
    TRY(run_agent(env_, kind, gateways_, *display_, work));
    const Duration turn = report_->times["agent"] = Clock::now() - began;
    STEP("trial: review the work", review(env_, kind, work));
    // Whatever it had done by then. To keep only the passes would flatter the agent.
    TRY(Gateway::check_providers(gateways_, report_->network, env_.boxes.cancel_fd()));

    for (const Criterion& criterion : env_.task->criteria) {
      display_->on_step("grading: " + criterion.name);
      CriterionResult& result =
          report_->results.emplace_back(STEP("trial: grade a criterion", grader().grade(criterion, work)));
      if (!setup_->oracle) TRY(assign_blame(result, work));
    }
    report_->times["grading"] = Clock::now() - began - turn;
    const double score = score_of(report_->results);
    if (score < 1 && work.log.fault) return Failure(*work.log.fault);
    if (setup_->oracle && check_->error) return Failure(*check_->error);
    return score;
  }

  Grader grader() const { return {&env_, check_->needed_tools, check_->controls}; }

  // The check has shown that the criterion can give a score. So if it gives none now, the work is to blame,
  // or an agent could escape its 0 by breaking the grader. Only a server can have changed since.
  Result<void> assign_blame(CriterionResult& result, const Work& work) {
    const Criterion& criterion = *result.criterion;
    const bool lost_a_server =
        result.run && result.rewards.score < 1 &&
        (result.run->unreachable || (result.broke && criterion.type == CriterionType::agent_judge));
    if (lost_a_server) {
      const TaskCheck& again = report_->check.emplace(TRY(check_again(env_, *display_)));
      if (again.error) return Failure(*again.error);
      result = TRY(grader().grade(criterion, work));  // it may have been down for a moment
    }
    // A checker runs only on an answer, so doing nothing says nothing of it.
    if (result.broke && result.judged && !check_->reference_score)
      return fail(ErrorKind::grader_failed, "{} gives no score: {}", criterion.name, result.message)
          .advise("Fix the task.");
    result.broke = false;
    return {};
  }

  TaskEnvironment env_;
  const Setup* setup_;
  const TaskCheck* check_;
  Display* display_;
  TrialReport* report_;
  Gateways gateways_;
};

class Trial {
 public:
  explicit Trial(const Words& variables) : redactor_(variables) {}

  // If the trial is killed, this report is the one that stays.
  Result<OutFolder*> open_output(const std::string& path) {
    OutFolder& out = out_.emplace(TRY(with_context("--out", OutFolder::open(path))));
    const TrialReport unfinished{.error = Error{ErrorKind::box_lost, "the trial did not finish"}};
    TRY(with_context("--out", as_invalid(out.write(report_file, to_line(to_json(unfinished))))));
    return &out;
  }

  Result<double> run(const Job& job, const std::string& path, const std::function<const ReadyTask&()>& task,
                     Display& display) {
    report_.command = job.setup.oracle ? Words{"--oracle"} : job.setup.agent;
    report_.setup_digest = job.setup.digest;
    const OutFolder& out = *TRY(open_output(path));
    const ReadyTask& ready = task();
    report_.task = ready.name;
    report_.task_digest = ready.digest;
    report_.image = ready.image;
    report_.times = ready.times;
    report_.check = ready.check;
    // The reference solution runs even so, since its logs show what is wrong.
    const auto unusable = ready.why_unusable();
    if (unusable && (!job.setup.oracle || !ready.check)) return Failure(*unusable);
    if (!ready.env || !ready.check) return fail(ErrorKind::setup_failed, "the task was not prepared");

    const TaskEnvironment& env = *ready.env;
    report_.limits = env.boxes.agents_limits();
    report_.has_root = env.boxes.has_root();
    report_.workspace = env.baseline.workspace;
    report_.git = env.baseline.git;
    for (const StagedBundle& bundle : env.bundles) {
      report_.bundles.push_back(bundle);
      TRY(out.write(str("{}/{}.sha256", bundles_part, report_.bundles.size()), bundle.manifest_text()));
    }
    return TrialSteps(env, *ready.check, display, report_)
        .run(report_.work.emplace(Work{.folder = out.path()}));
  }

  TrialResult conclude(const Result<double>& score) {
    report_.score = score ? std::optional(*score) : std::nullopt;
    if (!score) report_.error = score.error();
    TrialResult result{to_json(report_), report_.blame()};
    redactor_.redact_within(result.report);
    const auto written = out_ ? out_->write(report_file, to_line(result.report)) : Result<void>();
    if (written || !score) return result;
    return conclude(Failure(written.error()));
  }

 private:
  Redactor redactor_;
  std::optional<OutFolder> out_;
  TrialReport report_;
};

}  // namespace

TrialResult attempt(const Job& job, const std::string& out, const std::function<const ReadyTask&()>& task,
                    Display& display) {
  Trial trial(job.setup.private_variables());
  return trial.conclude(trial.run(job, out, task, display));
}

TrialResult refused_trial(Error cause, const std::string& out) {
  Trial trial({});
  if (!out.empty()) best_effort(trial.open_output(out));
  return trial.conclude(Failure(std::move(cause)));
}

}  // namespace stockade::trial
