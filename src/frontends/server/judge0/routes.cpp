#include "frontends/server/judge0/routes.h"

#include "formats/outcome_json.h"
#include "frontends/server/access.h"

namespace stockade::server {

std::vector<Route> judge0_routes() {
  std::vector<Route> routes;
  for (const std::span<const Route> part : {judge0_submission_routes(), judge0_information_routes()})
    std::ranges::copy(part, std::back_inserter(routes));
  return routes;
}

JobResult judge0_refusal(Error error) {
  const std::string message = error.remedy.empty() ? error.message : error.describe();
  JobResult result = plain_refusal(std::move(error));
  result.document = {{"error", json_text(message)}};
  return result;
}

JobResult judge0_refusal(unsigned code, std::string message) {
  JobResult result = judge0_refusal({ErrorKind::invalid_request, std::move(message)});
  result.code = code;
  return result;
}

Result<JobResult> judge0_json(const Context& context, std::string_view json_text) {
  Spool body(context.state_folder, 64_KiB);
  TRY(body.append(json_text));
  return JobResult{.status = name(Status::ok), .written = std::move(body)};
}

Result<JobResult> judge0_text(const Context& context, std::string_view text) {
  JobResult result = TRY(judge0_json(context, text));
  result.content_type = "text/plain; charset=utf-8";
  return result;
}

Result<JobResult> judge0_reply(const Context& context, const Json& document, unsigned code) {
  JobResult result = TRY(judge0_json(context, to_line(document)));
  result.code = code;
  if (code >= 400) std::tie(result.status, result.blame) = std::pair(name(Status::rejected), Blame::request);
  return result;
}

std::optional<JobResult> refusal_unless_user(const RequestData& request, const Ceilings& ceilings) {
  const judge0::Settings& settings = ceilings.submissions->judge0;
  if (is_among_tokens(header_or_parameter(request.headers, request.parameters, settings.user_header),
                      settings.user_tokens))
    return std::nullopt;
  return judge0_refusal(403, str("this needs the header {}, with a token from the server's --user-token-file",
                                 settings.user_header));
}

}  // namespace stockade::server
