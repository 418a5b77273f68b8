#include "frontends/server/router.h"

#include "formats/encoding.h"
#include "formats/exact_json.h"
#include "formats/outcome_json.h"
#include "http/endpoint.h"

namespace stockade::server {
namespace {

std::optional<PathParameters> match_path(const Route& route, std::string_view path) {
  const auto wanted = split(route.path, '/');
  const auto given = split(path, '/');
  const bool takes_spare_slashes = route.family == Route::Family::judge0 && path.starts_with('/');
  if (given.size() != wanted.size() || (!takes_spare_slashes && path != "/" + join(given, "/")))
    return std::nullopt;
  PathParameters parameters;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with('{')) {
      parameters.emplace(wanted[i].substr(1, wanted[i].size() - 2), http::percent_decoded(given[i]));
    } else if (wanted[i] != given[i]) {
      return std::nullopt;
    }
  }
  return parameters;
}

}  // namespace

RouteMatch find_route(std::span<const Route> routes, std::string_view method, std::string_view path) {
  RouteMatch nearest;
  for (const Route& route : routes) {
    auto parameters = match_path(route, path);
    if (!parameters) continue;
    if (route.method == (method == "HEAD" ? "GET" : method)) return {&route, std::move(*parameters)};
    nearest.route = &route;
    if (!contains(nearest.other_methods, route.method)) nearest.other_methods.emplace_back(route.method);
  }
  return nearest;
}

void add_query(PathParameters& parameters, std::string_view query) {
  for (const std::string_view part : split(query, '&')) {
    std::string pair(part);
    std::ranges::replace(pair, '+', ' ');
    const size_t equals = std::min(pair.find('='), pair.size());
    parameters.emplace(pair.substr(0, equals),
                       http::percent_decoded(pair.substr(std::min(equals + 1, pair.size()))));
  }
}

std::string header_or_parameter(const http::Headers& headers, const PathParameters& parameters,
                                std::string_view name) {
  if (const auto header = headers.find(lowercase(name)); header != headers.end()) return header->second;
  const auto parameter = parameters.find(name);
  return parameter != parameters.end() ? parameter->second : "";
}

Result<Json> parse_body(std::string body, size_t most_values) {
  body = decode_text(body);
  auto document = parse_exact(body, most_values);
  if (!document) document = parse_exact(body = fix_python_json(body, NonNumbers::kept), most_values);
  return document;
}

unsigned code_for_busy(const Error& error, unsigned usual) {
  return error.kind == ErrorKind::host_busy ? 429 : usual;
}

JobResult plain_refusal(Error error) {
  const Blame blame = error.blame();
  return {{{"blame", name(blame)}, {"retryable", error.retryable()}, {"error", to_json(error)}},
          name(blame == Blame::request ? Status::rejected : Status::sandbox_error),
          blame,
          std::move(error)};
}

}  // namespace stockade::server
