// Who may use a server.
#pragma once

#include "http/acceptor.h"

namespace stockade::server {

struct AccessRules {
  std::string token;        // none, if empty
  bool only_local = false;  // it is trusted for being on loopback
};

// Fails as `unauthorized` for want of the token, and as `invalid_request` for what a web page may have sent.
Result<void> check_access(const AccessRules& rules, const http::Incoming& head);

// The file's one line.
Result<std::string> load_token(const std::string& path);

}  // namespace stockade::server
