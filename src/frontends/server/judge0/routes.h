// Judge0's routes, as docs/judge0.md describes them.
#pragma once

#include "frontends/server/router.h"

namespace stockade::server {

std::vector<Route> judge0_routes();

// The rest is for the files of this folder.
std::span<const Route> judge0_submission_routes();
std::span<const Route> judge0_information_routes();

JobResult judge0_refusal(Error error);
JobResult judge0_refusal(unsigned code, std::string message);
Result<JobResult> judge0_reply(const Context& context, const Json& document, unsigned code = 200);
Result<JobResult> judge0_json(const Context& context, std::string_view json_text);
Result<JobResult> judge0_text(const Context& context, std::string_view text);

// Nothing if the request has a user's token.
std::optional<JobResult> refusal_unless_user(const RequestData& request, const Ceilings& ceilings);

template <StoreJob::Answer answer>
constexpr Route judge0_route(std::string_view method, std::string_view path) {
  return {method, path, read_store_job<answer>, judge0_refusal, nullptr, true, Route::Family::judge0};
}

}  // namespace stockade::server
