#include "http/endpoint.h"

#include <nss.h>
#include <sys/un.h>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace stockade::http {

Result<Endpoint> parse_endpoint(std::string_view url) {
  const size_t mark = url.find("://");
  const std::string_view scheme = url.substr(0, mark);
  const std::string_view rest = mark == std::string_view::npos ? "" : url.substr(mark + 3);
  if (rest.empty() || !contains(names("unix", "http", "https", "tcp"), scheme))
    return invalid("'{}' is not a unix://, tcp://, http:// or https:// address", url);

  Endpoint endpoint{.url = std::string(url)};
  if (scheme == "unix") {  // the rest is a path as it is typed
    if (rest.size() >= sizeof sockaddr_un::sun_path) return invalid("{} is too long for a socket", rest);
    endpoint.socket_path = rest;
    return endpoint;
  }
  // Boost 1.81 ends a host after four numbers, as in 10.0.0.1.example, so a letter goes before a first digit.
  const std::string_view letter = mentions("0123456789", rest.front()) ? "x" : "";
  const std::string guarded = str("{}://{}{}", scheme, letter, rest);
  const auto parts = boost::urls::parse_absolute_uri(guarded);
  // It also lets a port overflow, and takes what follows a host or a port for a path.
  if (!parts || parts->has_userinfo() || parts->has_query() || parts->encoded_host().empty() ||
      (parts->has_port() && to_number(parts->port()).value_or(UINT64_MAX) > UINT16_MAX) ||
      !(parts->encoded_path().empty() || parts->encoded_path().starts_with('/')))
    return invalid("'{}' does not name a host and a port", url);

  if (scheme == "https") endpoint.tls.emplace();
  endpoint.host = std::string_view(parts->encoded_host_address()).substr(letter.size());
  endpoint.port = endpoint.tls ? "443" : "80";
  if (parts->has_port()) endpoint.port = std::string_view(parts->port());
  const std::string_view path(parts->encoded_path());
  endpoint.prefix = path.substr(0, path.find_last_not_of('/') + 1);
  return endpoint;
}

void use_builtin_resolver() {
  [[maybe_unused]] static const int configured = __nss_configure_lookup("hosts", "files dns");
}

std::string percent_encoded(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string percent_decoded(std::string_view text) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  return escaped ? escaped->decode() : std::string(text);
}

}  // namespace stockade::http
