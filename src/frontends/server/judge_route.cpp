// POST /v1/judge
#include "formats/large_json.h"
#include "formats/outcome_json.h"
#include "frontends/server/reply_writer.h"
#include "frontends/server/router.h"
#include "jobs/judge/judge.h"
#include "jobs/judge/request.h"

namespace stockade {
namespace {

namespace json = boost::json;

// A request whose limits add up to this many times the ceiling on its time is refused without being tried.
constexpr int hopeless_share = 100;

JobResult judge_refusal(Error error) {
  const JudgeReport report = failed_report(std::move(error));
  return {to_json(report), name(report.verdict), report.blame(), report.error};
}

Bytes size_of(const JudgeRequest& request) {
  const auto& [problem, submission, stop_on_failure] = request;
  Bytes size = submission.prelude.size() + submission.files.front().content.size();
  if (const auto* tests = problem.as<PythonTests>()) size += tests->function.size() + tests->setup.size();
  if (problem.checker) size += problem.checker->files.front().content.size();
  if (const auto* calls = problem.as<FunctionCalls>()) {
    const auto& [name, params, returns] = calls->signature;
    size += name.size() + (params ? params->size() * sizeof(ValueType) : 0);
  }
  for (const Case& each : problem.cases)
    size += (2 * (sizeof each + sizeof(Group) + each.name.size())) + each.input.rough_size() +
            each.answer.rough_size();
  return size;
}

Bytes size_of(const JudgeReport& report) {
  Bytes size = 0;
  for (const CaseResult& result : report.cases) {
    size += 512 + result.name.size() + result.message.size() + result.returned.size();
    if (const auto& outcome = result.outcome)
      size += outcome->standard_output.value_or("").size() + outcome->standard_error.value_or("").size();
  }
  return size;
}

Result<void> check_counts(const json::value& request) {
  for (const char* key : {"cases", "tests"}) {
    const json::value* list = request.is_object() ? request.get_object().if_contains(key) : nullptr;
    if (list != nullptr && list->is_array() && list->get_array().size() > most_request_items) {
      return Failure({ErrorKind::invalid_request, str("{}: there are more than {}", key, most_request_items),
                      "Send them in several requests."});
    }
  }
  return {};
}

Result<void> check_time(const Problem& problem, Duration longest_job) {
  const Duration each = problem.limits.resolve().wall_time;
  if (each / hopeless_share <= longest_job / std::ssize(problem.cases)) return {};
  return Failure(
      {ErrorKind::invalid_request,
       str("limits: {} cases with a wall_time of {} each are far above the ceiling of {} on a whole request",
           problem.cases.size(), format_time(each), format_time(longest_job)),
       "Ask for less time, or start the server with a higher --max-time."});
}

Result<Job> read_judge(const RequestData& data, const Ceilings& ceilings) {
  const json::value& request = data.body;
  TRY(check_counts(request));
  JudgeRequest job = TRY(read_request(request, *ceilings.catalog));
  Problem& problem = job.problem;
  problem.limits = TRY(with_context("limits", ceilings.grant(problem.limits)));
  TRY(check_time(problem, ceilings.longest_job));
  problem.largest_feedback = 1_MiB;
  problem.checker_limits = TRY(with_context(
      "the checker's limits", Ceilings{.ceilings = ceilings.ceilings}.grant(problem.checker_limits)));
  return job;
}

}  // namespace

Needs needs_of(const JudgeRequest& job) {
  const Problem& problem = job.problem;
  const Bytes size = size_of(job);
  const Bytes other_box =
      problem.checker || problem.as<PythonTests>() ? problem.checker_limits.resolve().memory : 0;
  return {.while_waiting = size,
          .while_running = 8_MiB + (4 * size) + (4_KiB * problem.cases.size()),
          .boxes = problem.limits.resolve().memory + other_box};
}

Result<JobResult> run_job(const JudgeRequest& job, const Context& context, const Ceilings& /*ceilings*/) {
  const JudgeReport report =
      Judge(context, job.problem).judge(job.submission, {.stop_on_failure = job.stop_on_failure});
  const LargeJsonLock lock(size_of(report));
  ReplyWriter reply(context.state_folder);
  reply.add(to_json(report));
  return JobResult{{}, name(report.verdict), report.blame(), report.error, TRY(std::move(reply).finish())};
}

const Route judge_route{"POST", "/v1/judge", read_judge, judge_refusal};

}  // namespace stockade
