// POST /v1/judge
#include "formats/large_json.h"
#include "formats/outcome_json.h"
#include "frontends/server/router.h"
#include "jobs/judge/judge.h"

namespace stockade::server {
namespace {

// A request whose limits add up to this many times the ceiling on its time is refused without being tried.
constexpr int most_time_factor = 100;

Bytes size_of(const judge::Request& request) {
  const auto& [problem, submission, stop_on_failure] = request;
  Bytes size = submission.prelude.size() + submission.files.front().content.size();
  if (const auto* tests = problem.as<judge::PythonTests>())
    size += join(tests->names, " ").size() + tests->setup.size();
  if (const auto* tests = problem.as<judge::JoinedTests>()) size += tests->setup.size();
  for (const std::string& reference : problem.references) size += sizeof(std::string) + reference.size();
  if (problem.checker) size += problem.checker->files.front().content.size();
  if (const auto* calls = problem.as<judge::FunctionCalls>()) {
    const auto& [name, params, returns] = calls->signature;
    size += name.size() + (params ? params->size() * sizeof(judge::ValueType) : 0);
  }
  for (const judge::Case& each : problem.cases)
    size += (2 * (sizeof each + sizeof(judge::Group) + each.name.size())) + each.input.rough_size() +
            each.answer.rough_size();
  return size;
}

Bytes size_of(const judge::Report& report) {
  Bytes size = 0;
  for (const judge::CaseResult& result : report.cases) {
    size += 512 + result.name.size() + result.message.size() + result.returned.size();
    if (const auto& outcome = result.outcome)
      size += outcome->standard_output.value_or("").size() + outcome->standard_error.value_or("").size();
  }
  return size;
}

Result<void> check_counts(const Json& request) {
  for (const char* key : {"cases", "tests"}) {
    if (items_of(request, str("/{}", key)).size() > most_request_items)
      return invalid("{}: there are more than {}", key, most_request_items)
          .advise("Send them in several requests.");
  }
  return {};
}

Result<void> check_time(const judge::Problem& problem, Duration longest_job) {
  const Duration each = problem.limits.resolve().wall_time;
  if (each / most_time_factor <= longest_job / std::ssize(problem.cases)) return {};
  return invalid(
             "limits: {} cases with a wall_time of {} each are far above the ceiling of {} on a whole "
             "request",
             problem.cases.size(), format_time(each), format_time(longest_job))
      .advise("Ask for less time, or start the server with a higher --max-time.");
}

}  // namespace

JobResult judge_refusal(Error error) {
  const judge::Report report = judge::failed_report(std::move(error));
  return {to_json(report), name(report.verdict), report.blame(), report.error};
}

Result<Job> read_judge(const RequestData& data, const Ceilings& ceilings) {
  TRY(check_counts(data.body));
  judge::Request job =
      TRY(judge::read_request(data.body, *ceilings.catalog, ceilings.ceilings.resolve().output));
  judge::Problem& problem = job.problem;
  problem.limits = TRY(with_context("limits", ceilings.grant(problem.limits)));
  TRY(check_time(problem, ceilings.longest_job));
  problem.largest_feedback = 1_MiB;
  problem.checker_limits = TRY(with_context(
      "the checker's limits", Ceilings{.ceilings = ceilings.ceilings}.grant(problem.checker_limits)));
  return job;
}

Needs needs_of(const judge::Request& job) {
  const judge::Problem& problem = job.problem;
  const Bytes size = size_of(job);
  const Bytes other_box =
      problem.checker || problem.as<judge::PythonTests>() ? problem.checker_limits.resolve().memory : 0;
  return {.while_waiting = size,
          .while_running = 8_MiB + (4 * size) + (4_KiB * problem.cases.size()),
          .boxes = problem.limits.resolve().memory + other_box};
}

Result<JobResult> run_job(const judge::Request& job, const Context& context, const Ceilings& /*ceilings*/) {
  const judge::Report report =
      judge::Judge(context, job.problem).judge(job.submission, {.stop_on_failure = job.stop_on_failure});
  const LargeJsonLock lock(size_of(report));
  ReplyWriter reply(context.state_folder);
  reply.add(to_json(report));
  return JobResult{{}, name(report.verdict), report.blame(), report.error, TRY(std::move(reply).finish())};
}

const Route judge_route{"POST", "/v1/judge", read_judge, judge_refusal};

}  // namespace stockade::server
