#include "proxy/request.h"

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "formats/encoding.h"

namespace stockade {
namespace {

namespace beast_http = boost::beast::http;
using Head = beast_http::request<beast_http::empty_body>;

std::string head_for_server(const Head& head, std::string_view authority, std::string_view resource) {
  using enum beast_http::field;
  std::string text =
      str("{} {}{} HTTP/1.{}\r\nHost: {}\r\nConnection: {}\r\n", std::string_view(head.method_string()),
          resource.starts_with('/') ? "" : "/", resource, head.version() % 10, authority,
          head.count(upgrade) > 0 ? "upgrade" : "close");
  for (const auto& line : head) {
    if (!contains(std::array{host, connection, keep_alive, proxy_connection, proxy_authorization},
                  line.name()))
      text += str("{}: {}\r\n", std::string_view(line.name_string()), std::string_view(line.value()));
  }
  return text + "\r\n";
}

}  // namespace

Result<std::optional<ProxyRequest>> parse_proxy_request(std::string_view received) {
  beast_http::request_parser<beast_http::empty_body> parser;
  parser.header_limit(largest_head);
  parser.body_limit(UINT64_MAX);
  boost::system::error_code error;
  const size_t used = parser.put(boost::asio::const_buffer(received.data(), received.size()), error);
  if (error == beast_http::error::need_more) return std::nullopt;
  if (error) return invalid("this is not an HTTP request: {}", error.message());

  const Head& head = parser.get();
  const std::string rest(received.substr(used));
  std::string_view target = head.target();
  if (head.method() == beast_http::verb::connect)
    return ProxyRequest{TRY(parse_host_port(target)), true, rest};

  constexpr std::string_view scheme = "http://";
  if (lowercase(target.substr(0, scheme.size())) != scheme)
    return invalid("a proxy takes CONNECT, or a URL that starts with {}", scheme);
  target.remove_prefix(scheme.size());
  const std::string_view authority = target.substr(0, target.find_first_of("/?#"));
  return ProxyRequest{TRY(parse_host_port(authority, 80)), false,
                      head_for_server(head, authority, target.substr(authority.size())) + rest};
}

std::string error_response(std::string_view status, const Error& error) {
  const std::string body = str("stockade: {}\n", printable(error.message));
  return str("HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
             status, body.size(), body);
}

}  // namespace stockade
