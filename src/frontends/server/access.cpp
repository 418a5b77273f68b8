#include "frontends/server/access.h"

#include "formats/encoding.h"
#include "formats/sha256.h"

namespace stockade::server {
namespace {

// How long it takes to compare two digests tells nothing about the token.
bool is_token(std::string_view given, const std::string& token) { return sha256(given) == sha256(token); }

// With Basic it may be the password, as in http://any:TOKEN@host, or else the user.
bool has_token(std::string_view authorization, const std::string& token) {
  const std::string scheme = lowercase(authorization.substr(0, authorization.find(' ')));
  const std::string_view value = trim(authorization.substr(scheme.size()));
  if (scheme == "bearer") return is_token(value, token);
  const std::string pair = scheme == "basic" ? from_base64(value).value_or("") : "";
  const size_t colon = std::min(pair.find(':'), pair.size());
  return is_token(colon + 1 < pair.size() ? pair.substr(colon + 1) : pair.substr(0, colon), token);
}

// A page can have its own name resolve to 127.0.0.1, but the browser then sends that name.
bool names_loopback(std::string_view host) {
  const auto server = http::parse_endpoint(str("http://{}", host));
  if (!server) return host.empty();
  const std::string name = lowercase(server->host);
  return name == "localhost" || name == "::1" ||
         (name.starts_with("127.") && name.find_first_not_of("0123456789.") == std::string::npos);
}

}  // namespace

Result<void> check_access(const AccessRules& rules, const http::Incoming& head) {
  const std::string_view site = head.header("sec-fetch-site");
  if (head.headers.contains("origin") || (!site.empty() && site != "none"))
    return invalid("a web page may not use this server");
  if (rules.only_local && !names_loopback(head.header("host")))
    return invalid("the Host header does not name this machine's loopback")
        .advise("Behind a proxy, start the server with --token-file.");
  if (rules.token.empty() || has_token(head.header("authorization"), rules.token)) return {};
  return fail(ErrorKind::unauthorized, "the token is missing or wrong")
      .advise("Send it as `Authorization: Bearer TOKEN`, or as the password of Basic.");
}

Result<std::string> load_token(const std::string& path) {
  std::string token(trim(TRY(load_text(path))));
  if (token.empty() || printable(token) != token) return invalid("{} must have one line: the token", path);
  return token;
}

}  // namespace stockade::server
