#include "jobs/trial/grader.h"

#include <cstring>

#include "base/path.h"
#include "jobs/judge/judge.h"
#include "jobs/judge/request.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/workspace/trees.h"
#include "runner/retry.h"

namespace stockade::trial {
namespace {

constexpr Bytes largest_searched_file = 64_MiB;
constexpr Bytes largest_judged_source = 4_MiB;

CriterionResult all_or_nothing(const Criterion& criterion, bool passed, std::string why_not) {
  return {
      .criterion = &criterion, .rewards = {passed ? 1.0 : 0.0}, .message = passed ? "" : std::move(why_not)};
}

// What is wrong with a file is the work's fault, unless the host ran short.
Result<CriterionResult> failed_for(const Criterion& criterion, const Error& error) {
  if (error.is_host_failure()) return Failure(error);
  return all_or_nothing(criterion, false, error.message);
}

std::string how_it_ended(const Outcome& outcome) {
  if (outcome.error) return outcome.error->message;
  if (const auto limit = outcome.deciding_limit()) return str("it reached its {} limit", name(*limit));
  if (outcome.signal) return str("it died of signal {}", *outcome.signal);
  return str("it exited with {}", outcome.exit_code.value_or(0));
}

// The work can make its tests hang, so that scores 0. A judge only reads the work, so its hang is an error.
Result<Rewards> rewards_of(const TaskEnvironment& env, CriterionType type, const TestRun& ran,
                           const std::string& logs) {
  const Outcome& outcome = ran.outcome;
  if (outcome.error || (type == CriterionType::agent_judge && outcome.status != Status::ok))
    return invalid("{}", how_it_ended(outcome));
  if (type == CriterionType::agent_judge) return read_judgement(ran.printed);
  if (type == CriterionType::run_command || outcome.deciding_limit())
    return Rewards{outcome.status == Status::ok ? 1.0 : 0.0};
  const std::string& chosen = env.job->setup.reward;
  auto rewards = read_reward_files(logs, chosen.empty() ? env.task->reward : chosen);
  if (!rewards && outcome.status != Status::ok)
    rewards.error().message += str(", and {}", how_it_ended(outcome));
  return rewards;
}

Result<CriterionResult> run_once(const Grader& grader, const Criterion& criterion, const Work& work,
                                 bool keeps_packages) {
  const TaskEnvironment& env = *grader.env;
  const auto index = static_cast<size_t>(&criterion - env.task->criteria.data());
  const std::string place = str("{}/{}{}", verifier_part, index + 1, keeps_packages ? "-with-packages" : "");
  const std::string logs = path_from(work.folder, place);
  const auto is_held = [&grader, keeps_packages](const ChangedFile& file) {
    return grader.is_held(file, keeps_packages);
  };
  TestRun ran = TRY(run_tests(env, work, {&criterion, logs, is_held, grader.logs_connections}));
  const Outcome& outcome = ran.outcome;
  // The work may have taken away the command or its folder, so a refusal is not yet the task's fault.
  if (outcome.blame() == Blame::infrastructure || outcome.status == Status::cancelled)
    TRY(check_ran(outcome));
  const auto rewards = rewards_of(env, criterion.type, ran, logs);
  if (!rewards && (rewards.error().is_host_failure() ||
                   (rewards.error().kind == ErrorKind::grader_failed && grader.controls.empty())))
    return Failure(rewards.error());
  CriterionResult result{.criterion = &criterion,
                         .rewards = rewards.value_or(Rewards()),
                         .log = place + ".txt",
                         .broke = !rewards,
                         .kept_packages = keeps_packages};
  if (!rewards) result.message = rewards.error().message;
  if (rewards && rewards->score < 1 && outcome.status != Status::ok) result.message = how_it_ended(outcome);
  if (!grader.controls.empty() && criterion.type != CriterionType::agent_judge) {
    if (auto forgery =
            find_forgery({result.rewards.score, ran.trace}, grader.controls[index], env.task->scripts)) {
      result.rewards = {};
      result.message = ran.findings.emplace_back(std::move(*forgery)).message;
    }
  }
  result.run = std::move(ran);
  return result;
}

// The tests get the image's own tools. Work that fails with those may depend on packages that it has
// upgraded, so it gets a second run with what the package manager wrote.
Result<CriterionResult> grade_command(const Grader& grader, const Criterion& criterion, const Work& work) {
  const auto run = [&](bool keeps_packages) {
    std::vector<Error> faults;
    return with_retries(faults, grader.env->boxes.cancel_fd(),
                        [&] { return run_once(grader, criterion, work, keeps_packages); });
  };
  CriterionResult first = TRY(run(false));
  const auto differs = [&](const ChangedFile& file) {
    return !S_ISDIR(file.entry.mode) && file.entry.mode != 0 &&
           grader.is_held(file, false) != grader.is_held(file, true);
  };
  if (first.rewards.score == 1 || grader.env->tests_image ||
      std::ranges::none_of(work.layer->files(), differs))
    return first;
  CriterionResult second = TRY(run(true));
  const auto failures = [](const CriterionResult& result) {
    return result.run ? result.run->trace.tests_failed : 0;
  };
  const bool is_better = second.rewards.score > first.rewards.score &&
                         (failures(second) == 0 || failures(second) < failures(first));
  return is_better ? std::move(second) : std::move(first);
}

Result<CriterionResult> grade_with_judge(const Grader& grader, const Criterion& criterion,
                                         const std::string& source) {
  json::object document = criterion.request;
  document["source"] = "";
  judge::Request request = TRY(judge::read_request(document, *grader.env->job->catalog));
  request.submission.files.front().content = source;
  judge::Report report = judge::Judge(grader.env->boxes.context_for(Role::grader), request.problem)
                             .judge(request.submission, {.stop_on_failure = request.stop_on_failure});
  CriterionResult result = all_or_nothing(criterion, report.verdict == judge::Verdict::accepted,
                                          std::string(name(report.verdict)));
  result.rewards.score = report.score.value_or(0);
  if (const std::optional<Error>& error = report.error) {
    if (error->kind != ErrorKind::invalid_request && error->kind != ErrorKind::checker_failed)
      return Failure(*error);
    result.broke = true;
    result.message = error->message;
  }
  result.judged = std::move(report);
  return result;
}

Result<CriterionResult> grade_file(const Grader& grader, const Criterion& criterion, const Work& work) {
  const Fd workspace = TRY(open_folder(path_from(work.folder, workspace_part)));
  if (criterion.type == CriterionType::file_exists) {
    const auto exists = check_exists(workspace.get(), criterion.path);
    return exists ? all_or_nothing(criterion, true, "") : failed_for(criterion, exists.error());
  }
  const bool is_source = criterion.type == CriterionType::judge;
  const auto text =
      read_inside(workspace.get(), criterion.path, is_source ? largest_judged_source : largest_searched_file);
  if (!text) return failed_for(criterion, text.error());
  if (is_source) return grade_with_judge(grader, criterion, *text);
  const std::string_view wanted = criterion.text;
  const auto found =
      criterion.pattern
          ? criterion.pattern->is_in(*text)
          : Result<bool>(memmem(text->data(), text->size(), wanted.data(), wanted.size()) != nullptr);
  if (!found) return failed_for(criterion, found.error());
  return all_or_nothing(criterion, *found, str("{} does not have what is asked for", criterion.path));
}

CriterionResult grade_calls(const Task& task, const Criterion& criterion, const Work& work) {
  const CallCount& wanted = criterion.calls;
  const Mock& mock = task.mocks.at(wanted.mock);
  const NormalForm form = normalize(wanted.argv, mock.fixture.syntax());
  uint64_t answered = 0;
  // Calls that the log omits count as tried, so an agent cannot hide one by spending its budget first.
  uint64_t tried = work.log.omitted.contains(mock.tool) ? work.log.omitted.at(mock.tool) : 0;
  for (const MockCall& call : work.log.calls) {
    const NormalForm made = normalize(call.argv, mock.fixture.syntax());
    const bool alike = wanted.mode ? made == form : made.extends(form);
    if (call.tool != mock.tool || !(wanted.mode == MatchMode::exact ? call.argv == wanted.argv : alike))
      continue;
    ++tried;
    if (call.answer != Answer::over_budget && call.answer != Answer::refused) ++answered;
  }
  return all_or_nothing(
      criterion, answered >= wanted.least && tried <= wanted.most,
      str("there were {} such calls of {}", answered < wanted.least ? answered : tried, mock.tool));
}

}  // namespace

Result<CriterionResult> Grader::grade(const Criterion& criterion, const Work& work) const {
  if (!work.layer && work.outcome.error && work.outcome.error->is_about_the_command())
    return all_or_nothing(criterion, false, "there is no work to grade");
  if (!work.layer)
    return all_or_nothing(
        criterion, false,
        str("the work was lost with its box, or has too many files: {}", how_it_ended(work.outcome)));
  if (criterion.type == CriterionType::cli_called) return grade_calls(*env->task, criterion, work);
  return criterion.command.empty() ? grade_file(*this, criterion, work)
                                   : grade_command(*this, criterion, work);
}

bool Grader::is_held(const ChangedFile& file, bool keeps_packages) const {
  if (file.hold != Hold::tool) return file.hold != Hold::none;
  return !contains(needed_tools, file.tool) && !(keeps_packages && file.is_packaged);
}

double score_of(const std::vector<CriterionResult>& results) {
  double earned = 0;
  double all = 0;
  for (const CriterionResult& result : results) {
    earned += result.criterion->weight * result.rewards.score;
    all += result.criterion->weight;
  }
  return earned / all;
}

}  // namespace stockade::trial
