// Credentials from a command that a kubeconfig names.
#pragma once

#include "backends/kubernetes/access.h"
#include "base/units.h"

namespace stockade {

struct Credential {
  std::string token;
  std::string certificate;
  std::string key;
  std::chrono::system_clock::time_point expires = std::chrono::system_clock::time_point::max();
};

// The command gets no terminal, since standard input is the program's.
Result<Credential> run_plugin(const ExecPlugin& plugin, int cancel_fd);

}  // namespace stockade
