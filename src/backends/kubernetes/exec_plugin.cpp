// Credentials from a command that a kubeconfig names.
#include "backends/kubernetes/access.h"

#include <unistd.h>

#include "backends/container/api_errors.h"
#include "backends/container/ownership.h"
#include "base/file.h"
#include "base/poll.h"
#include "base/process.h"
#include "base/unnamed_file.h"

namespace stockade::kubernetes {
namespace {

constexpr Duration longest_login = 60s;

std::string written_to(const UnnamedFile& file) {
  lseek(file.reader.get(), 0, SEEK_SET);
  return read_all(file.reader.get()).value_or("");
}

}  // namespace

Result<Credential> run_plugin(const ExecPlugin& plugin, int cancel_fd) {
  const std::string& command = plugin.command.front();
  const UnnamedFile output = TRY(make_memory_file());
  const UnnamedFile errors = TRY(make_memory_file());
  Words environment = own_environment();
  set_variables(environment, plugin.environment);
  auto spawned = Process::spawn({plugin.command, environment, -1, output.writer.get(), errors.writer.get()});
  Process process = TRY(with_kind(ErrorKind::permission_denied,
                                  with_context("the kubeconfig's exec plugin", std::move(spawned)),
                                  trim(plugin.install_hint)));
  Poll poll;
  poll.watch(process.exited());
  poll.watch(cancel_fd);
  poll.wake_by(Clock::now() + longest_login);
  TRY(poll.wait());
  if (poll.ready(cancel_fd)) return fail(ErrorKind::cancelled, "it was cancelled");
  if (!poll.ready(process.exited()))
    return fail(ErrorKind::backend_unreachable, "the exec plugin {} took more than {}", command,
                format_time(longest_login));
  if (process.wait() != 0)
    return fail(ErrorKind::permission_denied, "the exec plugin {} failed: {}", command,
                message_in(written_to(errors)));

  const Json answer = json_in(written_to(output));
  Credential credential{text_of(answer, "/status/token"), text_of(answer, "/status/clientCertificateData"),
                        text_of(answer, "/status/clientKeyData")};
  if (credential.token.empty() && credential.certificate.empty())
    return fail(ErrorKind::permission_denied, "the exec plugin {} printed no token or certificate", command);
  if (const std::string expiry = text_of(answer, "/status/expirationTimestamp"); !expiry.empty())
    credential.expires = parse_timestamp(expiry);
  return credential;
}

}  // namespace stockade::kubernetes
