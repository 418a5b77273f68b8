#include "jobs/trial/trial.h"

#include "base/path.h"
#include "formats/outcome_json.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/prepare_workspace.h"
#include "jobs/trial/redact.h"
#include "jobs/trial/reference_cache.h"
#include "jobs/trial/report.h"

namespace stockade::trial {
namespace {

// The steps of a trial whose task has been admitted.
class TrialSteps {
 public:
  TrialSteps(const Context& context, const Catalog& catalog, Setup& setup, const Task& task,
             const Words& secrets, std::string work_folder, TrialReport& report)
      : context_(&context),
        setup_(&setup),
        task_(&task),
        report_(&report),
        folder_(std::move(work_folder)),
        boxes_(context, setup, task, secrets, report.network),
        agents_box_{&boxes_, &task, &setup, &report.bundles, path_from(folder_, workspace_part)},
        grader_{&boxes_, &task, &catalog} {}

  Result<double> run() {
    TRY(validate(report_->limits.emplace(boxes_.agents_limits())));
    setup_->on_step("preparing the workspace");
    STEP("trial: prepare the workspace", prepare_workspace(boxes_, *task_, setup_->options, folder_));
    if (!setup_->preflight.empty()) {
      setup_->on_step("preflight");
      TRY(agents_box_.preflight());
    }
    setup_->on_step("");
    Work& work = report_->work.emplace(Work{.folder = setup_->out});
    TRY(agents_box_.run(setup_->oracle ? Actor::oracle : Actor::agent, work, std::move(setup_->shown_output),
                        std::move(setup_->shown_error)));
    for (const Criterion& criterion : task_->criteria) {
      setup_->on_step("grading: " + criterion.name);
      CriterionResult& result =
          report_->results.emplace_back(STEP("trial: grade a criterion", grader_.grade(criterion, work)));
      if (result.broke) TRY(blame_missing_score(result, work));
    }
    const double score = score_of(report_->results);
    if (score < 1 && work.log.fault) return Failure(*work.log.fault);
    if (score == 0 && !task_->solve_command.empty()) TRY(check_zero_is_deserved());
    return score;
  }

 private:
  // If a grader gives no score for this work but gives one for other work, the work is to blame. Otherwise an
  // agent could escape its 0 by breaking the grader.
  Result<void> blame_missing_score(CriterionResult& result, const Work& work) {
    const Criterion& criterion = *result.criterion;
    const bool asks_a_server = criterion.type == CriterionType::agent_judge || !criterion.grant.hosts.empty();
    // A checker runs only on an answer, so the untouched workspace says nothing of it.
    const bool checker_broke = result.judged && result.judged->verdict == judge::Verdict::judge_error;
    bool sound = !checker_broke && !TRY(grader_.grade(criterion, {.folder = folder_})).broke;
    if (!sound && !setup_->oracle && !task_->solve_command.empty())
      sound = TRY(reference_passes(asks_a_server));
    // The server may have been down for a moment.
    if (sound && asks_a_server) result = TRY(grader_.grade(criterion, work));
    if (result.broke && (setup_->oracle || !sound))
      return fail(ErrorKind::grader_failed, "{} gives no score: {}", criterion.name, result.message)
          .advise("Fix the task.{}", result.log.empty() ? "" : str(" The output folder has {}.", result.log));
    result.broke = false;
    return {};
  }

  Result<bool> run_reference() {
    setup_->on_step("trying the reference solution");
    Work work{.folder = path_from(folder_, "reference")};
    const auto ran = agents_box_.run(Actor::reference, work);
    if (!ran && ran.error().is_about_the_command()) return false;
    TRY(ran);
    std::vector<CriterionResult> results;
    results.reserve(task_->criteria.size());
    for (const Criterion& criterion : task_->criteria) results.push_back(TRY(grader_.grade(criterion, work)));
    if (work.log.fault) return Failure(*work.log.fault);
    return score_of(results) > 0 && std::ranges::none_of(results, &CriterionResult::broke);
  }

  Result<bool> reference_passes(bool just_now = false) {
    if (report_->reference && !just_now) return report_->reference->passed;
    const ReferenceCache cache(*context_, *task_, *setup_, report_->bundles);
    const std::optional<bool> noted = cache.passed();
    // An earlier pass says nothing of a network that fails now.
    const bool doubted = just_now || std::ranges::any_of(report_->results, &CriterionResult::network_trouble);
    const bool known = noted && !(*noted && doubted);
    const bool passed = known ? noted.value_or(false) : TRY(run_reference());
    if (!known) cache.note(passed);
    report_->reference = {passed, known};
    return passed;
  }

  Result<void> check_zero_is_deserved() {
    if (setup_->oracle)
      return fail(ErrorKind::reference_failed, "the reference solution scores 0")
          .advise("Fix the task, or what it needs here. The output folder has the logs.");
    if (TRY(reference_passes())) return {};
    return fail(ErrorKind::reference_failed, "the work scores 0, but the reference solution fails too")
        .advise("Run the task with --oracle to see why.");
  }

  const Context* context_;
  Setup* setup_;
  const Task* task_;
  TrialReport* report_;
  std::string folder_;
  TrialBoxes boxes_;
  AgentsBox agents_box_;
  Grader grader_;
};

Result<void> stage_bundles(const Setup& setup, const Task& task, const OutFolder& out, TrialReport& report) {
  std::vector<Bundle> bundles = task.bundles;
  for (const Bundle& bundle : setup.bundles) {
    TRY(with_context("--bundle", check_target(bundle.target, bundles)));
    bundles.push_back(bundle);
  }
  Words unseen = task.answer_key;
  if (!setup.tool_home.empty()) unseen.push_back(setup.tool_home);
  for (const Bundle& bundle : bundles) {
    if (overlap(out.path(), bundle.source))
      return invalid("bundle {}: it would show the output folder", bundle.source);
    for (const Mount& mount : setup.options.box.root.mounts) {
      if (mount.writable && overlap(mount.source, bundle.source))
        return invalid("--rw: the agent could change the bundle {}", bundle.source);
    }
    const StagedBundle& staged = report.bundles.emplace_back(TRY(stage_bundle(bundle, unseen)));
    TRY(out.write(str("{}/{}.sha256", bundles_part, report.bundles.size()), staged.manifest_text()));
  }
  return {};
}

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

  Result<double> run(const Context& context, const Catalog& catalog, Setup& setup) {
    OutFolder& out = *TRY(open_output(setup.out));
    setup.out = out.path();
    task_ =
        TRY(load_task(setup.task, {setup.options.box.environment.variables, setup.task_variables}, catalog));
    const auto work_folder = TRY(WorkFolder::make(context.state_folder));
    Words secrets{task_.folder, setup.out, work_folder->path()};
    std::ranges::copy(task_.answer_key, std::back_inserter(secrets));
    TRY(validate_trial(setup, task_, *context.backend, secrets));
    if (!setup.tool_home.empty()) secrets.push_back(setup.tool_home);
    TRY(stage_bundles(setup, task_, out, report_));
    return TrialSteps(context, catalog, setup, task_, secrets, work_folder->path(), report_).run();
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
  Task task_;
  TrialReport report_;
};

}  // namespace

TrialResult run(const Context& context, const Catalog& catalog, Setup setup) {
  Words variables = setup.options.box.environment.variables;
  std::ranges::copy(setup.task_variables, std::back_inserter(variables));
  Trial trial(variables);
  return trial.conclude(trial.run(context, catalog, setup));
}

TrialResult refused_trial(Error cause, const std::string& out) {
  Trial trial({});
  if (!out.empty()) best_effort(trial.open_output(out));
  return trial.conclude(Failure(std::move(cause)));
}

}  // namespace stockade::trial
