// /v1/submissions: judge requests that are stored, and whose reports are fetched later.
#include "formats/large_json.h"
#include "formats/outcome_json.h"
#include "frontends/server/router.h"

namespace stockade::server {
namespace {

using Parts = store::Store::Parts;

Result<Submissions*> submissions_of(const Ceilings& ceilings) {
  if (ceilings.submissions != nullptr) return ceilings.submissions;
  return fail(ErrorKind::unsupported, "this server has no store").advise("Start it with --store.");
}

// The language's name, if the request is good.
Result<std::string> check_judge_request(const RequestData& request, const Context& context,
                                        const Ceilings& ceilings) {
  const LargeJsonLock lock(request.bytes.size());
  const Job job = TRY(read_judge({TRY(parse_body(request.bytes, context.most_json_values))}, ceilings));
  return std::get<judge::Request>(job).submission.language->name;
}

Result<JobResult> submit(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  Submissions& submissions = *TRY(submissions_of(ceilings));
  const std::string id = store::new_id();
  std::vector<store::Submission> added;
  added.push_back(
      {id, store::Kind::judge, TRY(check_judge_request(request, context, ceilings)), request.bytes});
  TRY(submissions.store.add(std::move(added)));
  submissions.consumer.wake();
  return JobResult{.document = {{"id", id}, {"error", nullptr}}, .status = name(Status::ok), .code = 201};
}

Result<std::optional<store::Submission>> look_up_submission(const RequestData& request,
                                                            const Ceilings& ceilings, Parts parts) {
  auto found = TRY(TRY(submissions_of(ceilings))->store.find(request.parameters.at("id"), parts));
  return found && found->kind == store::Kind::judge ? std::move(found) : std::nullopt;
}

JobResult no_such_submission() {
  JobResult refusal = plain_refusal(
      {ErrorKind::invalid_request, "there is no such submission", "It may have expired, or been deleted."});
  refusal.code = 404;
  return refusal;
}

Result<JobResult> fetch(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  const std::string asked = request.parameter("wait");
  const Duration wait = asked.empty() ? 0s : TRY(with_context("wait", parse_time(asked)));
  if (wait > longest_wait_for_result)
    return invalid("wait: it is more than {}", format_time(longest_wait_for_result));
  const auto found = TRY(look_up_submission(request, ceilings, Parts::result));
  if (!found) return no_such_submission();
  const bool is_finished = found->state == store::State::finished;
  if (!is_finished && wait > 0s)
    return JobResult{.awaited = Awaited{found->id, wait, {fetch, {.parameters = {{"id", found->id}}}}}};

  const auto date = [&](store::Time time) { return is_finished ? Json(store::format_date(time)) : nullptr; };
  ReplyWriter reply(context.state_folder);
  reply.add({{"id", found->id},
             {"state", name(found->state)},
             {"created_at", store::format_date(found->created_at)},
             {"finished_at", date(found->finished_at)},
             {"expires_at", date(found->expires_at)},
             {"error", nullptr}});
  reply.add_json("report", is_finished ? trim(found->result) : "null");
  return JobResult{.status = name(Status::ok), .written = TRY(std::move(reply).finish())};
}

Result<JobResult> discard(const RequestData& request, const Context& /*context*/, const Ceilings& ceilings) {
  const auto found = TRY(look_up_submission(request, ceilings, Parts::state));
  if (!found) return no_such_submission();
  TRY(ceilings.submissions->store.remove(found->id));
  return JobResult{.document = {{"error", nullptr}}, .status = name(Status::ok)};
}

template <StoreJob::Answer answer>
constexpr Route stored_route(std::string_view method, std::string_view path) {
  return {method, path, read_store_job<answer>, plain_refusal, code_for_busy, true, Route::Family::stored};
}

}  // namespace

Needs needs_of(const StoreJob& job) {
  const Bytes size = job.request.bytes.size();
  return {.while_waiting = size, .while_running = 8_MiB + (4 * size)};
}

Result<JobResult> run_job(const StoreJob& job, const Context& context, const Ceilings& ceilings) {
  return job.answer(job.request, context, ceilings);
}

std::span<const Route> submission_routes() {
  static constexpr std::array routes{stored_route<submit>("POST", "/v1/submissions"),
                                     stored_route<fetch>("GET", "/v1/submissions/{id}"),
                                     stored_route<discard>("DELETE", "/v1/submissions/{id}")};
  return routes;
}

}  // namespace stockade::server
