#include "box/box.h"

#include <unistd.h>

#include "base/path.h"
#include "box/exec_client.h"
#include "box/seccomp/filter.h"

namespace stockade {
namespace {

Result<void> check_strings(std::string_view field, const std::vector<std::string>& strings) {
  for (const std::string& each : strings) {
    if (each.find('\0') != std::string::npos) return invalid("{}: '{}' has a NUL byte", field, each);
  }
  return {};
}

Result<void> check_channels(const Channels& channels) {
  for (const auto& [number, source] : channels.inputs) {
    const bool taken =
        channels.outputs.contains(number) || number == STDOUT_FILENO || number == STDERR_FILENO;
    if (!source || taken || number < 0 || number > highest_descriptor)
      return invalid("descriptor {} cannot be an input", number);
  }
  for (const auto& [number, sink] : channels.outputs) {
    const bool taken = number == STDERR_FILENO && channels.error_to_output;
    if (!sink || taken || number <= 0 || number > highest_descriptor)
      return invalid("descriptor {} cannot be an output", number);
  }
  for (const int number : channels.inherited) {
    if (number > highest_descriptor)
      return invalid("descriptor {} cannot be inherited: the highest is {}", number, highest_descriptor);
  }
  for (const Fetch& fetch : channels.fetches) {
    const auto is_inside = [](const std::string& path) { return is_plain_name(path) || path == "."; };
    if (!channels.files_out || !is_inside(fetch.name) || !is_inside(fetch.path)) {
      return invalid("'{}' cannot be copied out of the workspace", fetch.path);
    }
  }
  return {};
}

}  // namespace

Box::Box(const Backend& backend, Policy policy, std::unique_ptr<Source> inputs)
    : policy_(std::move(policy)), backend_(backend.name()), handle_(open(backend, inputs.get())) {}

Result<std::unique_ptr<BoxHandle>> Box::open(const Backend& backend, Source* inputs) {
  TRY(check_strings("env", policy_.environment));
  filter_ = TRY(filter_for(policy_));
  return backend.open(policy_, inputs);
}

Result<void> Box::check(const std::vector<std::string>& command, const Limits& limits,
                        const Channels& channels) const {
  if (!handle_) return Failure(handle_.error());
  if (busy_) return invalid("the box is busy with another run");
  if (used_ && policy_.single_run) return invalid("the box was made for a single run");
  if (command.empty() || command.front().empty()) return invalid("command: there is none");
  TRY(check_strings("command", command));
  TRY(validate(limits));
  for (const Listener& listener : channels.listeners) {
    if (listener.address.path.empty() && policy_.network != Network::loopback)
      return invalid("network: listening on port {} needs the mode loopback", listener.address.port);
  }
  return check_channels(channels);
}

void Box::get_ready(const Limits& limits) {
  if (!handle_ || busy_ || ready_warden_ || policy_.single_run || !validate(limits)) return;
  ready_warden_ = (*handle_)->connect(limits).value_or(nullptr);
  ready_for_ = limits;
}

Exec Box::start(std::vector<std::string> command, const Limits& limits, Channels channels) {
  auto client = std::make_unique<ExecClient>(limits, backend_, policy_);
  if (auto checked = check(command, limits, channels); !checked) {
    client->refuse(std::move(checked.error()));
    return Exec(std::move(client));
  }
  Start start{
      .command = std::move(command),
      .environment = environment_for(policy_, limits),
      .workspace = policy_.workspace,
      .workdir = policy_.workdir.empty() ? policy_.workspace : path_from(policy_.workspace, policy_.workdir),
      .limits = limits,
      .waived = policy_.waived,
      .filter = filter_,
      .pinned_cpus = policy_.pinned_cpus,
      .aslr = policy_.aslr,
      .fetch_limit = std::min(limits.disk, channels.fetch_limit),
      .files_root = channels.files_root.empty() ? policy_.workspace : channels.files_root,
      .fidelity = channels.fidelity,
      .first_in_path = policy_.first_in_path,
      .bare = policy_.bare,
      .redirects = std::move(channels.redirects),
      .pairing = channels.pairing,
      .reports_progress = channels.on_progress != nullptr};
  for (const Mount& mount : policy_.mounts) {
    if (mount.writable) start.shared_folders.push_back(mount.target);
  }
  used_ = true;
  if (ready_for_ != limits) ready_warden_.reset();
  client->begin(**handle_, busy_, std::move(ready_warden_), std::move(start), std::move(channels));
  return Exec(std::move(client));
}

bool Box::can_change_tenant() const {
  const bool remembers = std::ranges::any_of(policy_.mounts, &Mount::writable);
  return handle_ && !busy_ && !policy_.single_run && !remembers && (*handle_)->can_change_tenant();
}

Result<void> Box::end(Result<void> (BoxHandle::*how)()) {
  if (busy_) return invalid("the box is busy with a run");
  ready_warden_.reset();
  auto closed = handle_ ? ((**handle_).*how)() : Result<void>();
  handle_ = invalid("the box is closed");
  return closed;
}

}  // namespace stockade
