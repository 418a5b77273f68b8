// The server's routes, and which of them a request is for.
#pragma once

#include "frontends/server/job.h"

namespace stockade::server {

// JSON in any encoding that a file may have, or as Python writes it.
Result<Json> parse_body(std::string body, size_t most_values);

JobResult plain_refusal(Error error);
JobResult run_refusal(Error error);

// For a route on which a busy host means that one of the server's caps has been reached.
unsigned code_for_busy(const Error& error, unsigned usual);

// /v1/score is /v1/judge, once it has made its request.
Result<Job> read_judge(const RequestData& data, const Ceilings& ceilings);
JobResult judge_refusal(Error error);

struct Route {
  std::string_view method;
  std::string_view path;  // a segment such as {id} matches any one segment
  // Null for a page, which the server answers at once.
  Result<Job> (*read)(const RequestData& request, const Ceilings& ceilings) = nullptr;
  // The reply, in the route's own shape, where nothing was run.
  JobResult (*refusal)(Error error) = plain_refusal;
  // The route's own HTTP status for an error, given the usual one.
  unsigned (*code_for)(const Error& error, unsigned usual) = nullptr;
  bool waits_beyond_queue = false;  // since its clients cannot come back later, or it has the store's queue

  // The last two use the store, and get their bodies as bytes.
  enum class Family : uint8_t { plain, stored, judge0 };
  Family family = Family::plain;
};

template <StoreJob::Answer answer>
Result<Job> read_store_job(const RequestData& request, const Ceilings& /*ceilings*/) {
  return StoreJob{answer, request};
}

extern const Route run_route;
extern const Route judge_route;
extern const Route score_route;
extern const Route languages_route;
extern const Route run_code_route;
std::span<const Route> box_routes();
std::span<const Route> submission_routes();

struct RouteMatch {
  const Route* route = nullptr;  // the one for the method, or else any that has the path
  PathParameters parameters;
  Words other_methods;  // those that the path takes, if the request's is not among them
};

RouteMatch find_route(std::span<const Route> routes, std::string_view method, std::string_view path);

// Adds those that the path does not have.
void add_query(PathParameters& parameters, std::string_view query);

// Judge0 takes some values from either, and the header wins.
std::string header_or_parameter(const http::Headers& headers, const PathParameters& parameters,
                                std::string_view name);

}  // namespace stockade::server
