// From a job's result, or an error, to an HTTP response.
#pragma once

#include "frontends/server/metrics.h"
#include "frontends/server/router.h"
#include "http/acceptor.h"

namespace stockade::server {

// A reply that is ready to send, and what to record of it.
struct Response {
  http::Outgoing outgoing;
  RequestRecord record;
};

unsigned usual_code(const Error& error);

// `route` is null for a request that has none.
Response response_for(const Route* route, JobResult result, std::optional<unsigned> code = std::nullopt);
Response refusal_for(const Route* route, Error error, std::optional<unsigned> code = std::nullopt);

}  // namespace stockade::server
