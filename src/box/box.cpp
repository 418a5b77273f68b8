#include "box/box.h"

#include <unistd.h>

#include "base/path.h"
#include "box/exec_client.h"
#include "box/seccomp/filter.h"

namespace stockade {
namespace {

Result<void> check_strings(std::string_view field, const Words& strings) {
  for (const std::string& each : strings) {
    if (mentions(each, '\0')) return invalid("{}: '{}' has a NUL byte", field, each);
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
    if (!channels.files_out || !is_inside(fetch.name) || !is_inside(fetch.path))
      return invalid("'{}' cannot be copied out of the workspace", fetch.path);
  }
  return {};
}

Result<void> check_command(const Start& start, const Channels& channels) {
  if (start.command.empty() || start.command.front().empty()) return invalid("command: there is none");
  TRY(check_strings("command", start.command));
  TRY(check_strings("env", start.environment));
  TRY(check_strings("user", {start.user}));
  TRY(check_strings("workdir", {start.workdir}));
  TRY(validate(start.limits));
  return check_channels(channels);
}

Result<void> check_listeners(const BoxSpec& spec, const Channels& channels) {
  for (const Listener& listener : channels.listeners) {
    if (listener.address.path.empty() && spec.network.mode != NetworkMode::loopback)
      return invalid("network: listening on port {} needs the mode loopback", listener.address.port);
  }
  return {};
}

}  // namespace

Exec start_attached(Attachment& attachment, Channels channels) {
  auto client = std::make_unique<ExecClient>(attachment.command);
  if (auto checked = check_command(attachment.command.start, channels); !checked) {
    client->refuse(std::move(checked.error()));
  } else {
    client->begin({}, std::make_shared<Link>(std::move(attachment.stream), Link::Peer::hostile),
                  attachment.command.start, std::move(channels));
  }
  return Exec(std::move(client));
}

Box::Box(const Backend& backend, BoxSpec spec, std::unique_ptr<Source> inputs)
    : spec_(std::move(spec)), backend_(&backend), handle_(open(inputs.get())) {}

Result<std::unique_ptr<BoxHandle>> Box::open(Source* inputs) {
  const StepTimer timer("owner: open the box");
  const Capabilities can = backend_->capabilities();
  if ((spec_.identity.has_root() && !spec_.lifetime.commands_share_box()) ||
      (spec_.root.is_writable() && !spec_.identity.has_root()))
    return fail(ErrorKind::unsupported, "only a box that lasts can have a root user and a writable root");
  TRY(check_strings("env", spec_.environment.variables));
  // The Landlock backend has a filter of its own.
  if (can.has_namespaces || spec_.syscalls.profile)
    filter_ = TRY(filter_for(spec_, can.can_disable_loopback));
  return backend_->open(spec_, inputs);
}

Result<void> Box::check_is_free() const {
  if (!handle_) return Failure(handle_.error());
  if (running_ > 0 && !spec_.lifetime.commands_share_box())
    return invalid("the box is busy with another run");
  if (used_ && spec_.lifetime.serves_one_command()) return invalid("the box was made for a single run");
  return {};
}

CommandTemplate Box::template_for(const Limits& limits) const {
  const auto& [variables, has_defaults, workdir, home, first_in_path, warm, has_images_variables, user] =
      spec_.environment;
  const std::string workspace = spec_.root.is_writable() ? "" : spec_.root.workspace;
  Start start{.environment = variables_for(spec_, threads_for(limits)),
              .over_image = has_images_variables ? std::optional(variables) : std::nullopt,
              .user = user,
              .workspace = workspace,
              .workdir = workdir.empty() ? workspace : path_from(workspace, workdir),
              .limits = limits,
              .confinement = spec_.confinement,
              .filter = filter_,
              .first_in_path = first_in_path,
              .searches_path = has_defaults,
              .quota = spec_.root.quota(),
              .leaves_processes = spec_.lifetime.processes == Scope::box};
  const Capabilities can = backend_->capabilities();
  for (const Limit limit : can.sampled_limits) {
    if (!includes(start.confinement.waived, limit)) start.confinement.waived.push_back(limit);
  }
  for (const Mount& mount : spec_.root.mounts) {
    if (mount.writable) start.shared_folders.push_back(mount.target);
  }
  if (const ImageSettings* image = handle_ ? (*handle_)->image_settings() : nullptr)
    apply_image(*image, start);
  return {std::string(backend_->name()),
          can.passes_descriptors,
          spec_.identity.has_root(),
          spec_.network.waived,
          spec_.network.no_loopback && spec_.network.mode == NetworkMode::none,
          std::move(start)};
}

void Box::get_ready(const Limits& limits) {
  if (!handle_ || running_ > 0 || ready_warden_ || spec_.lifetime.namespaces == Scope::box ||
      !validate(limits))
    return;
  ready_warden_ = (*handle_)->connect({limits, true}).value_or(nullptr);
  ready_for_ = limits;
}

Exec Box::start(Words command, const Limits& limits, Channels channels) {
  CommandTemplate whole = template_for(limits);
  whole.start.command = std::move(command);
  auto client =
      std::make_unique<ExecClient>(whole, [this, limits] { return backend_->alternative(spec_, limits); });
  auto checked = check_is_free();
  if (checked) checked = check_command(whole.start, channels);
  if (checked) checked = check_listeners(spec_, channels);
  if (!checked) {
    client->refuse(std::move(checked.error()));
    return Exec(std::move(client));
  }
  used_ = true;
  if (ready_for_ != limits) ready_warden_.reset();
  client->begin({handle_->get(), &running_}, std::move(ready_warden_), std::move(whole.start),
                std::move(channels));
  return Exec(std::move(client));
}

Result<Attachment> Box::attach(const Limits& limits) {
  TRY(check_is_free());
  TRY(validate(limits));
  const auto stream = TRY((*handle_)->connect({limits}));
  return Attachment{template_for(limits), TRY(duplicate(stream->fd()))};
}

Result<void> Box::snapshot(const std::string& name) {
  TRY(check_is_free());
  if (!spec_.root.is_writable())
    return fail(ErrorKind::unsupported, "only a box that was started from an image can have a snapshot");
  const StepTimer timer("owner: make a snapshot");
  return (*handle_)->snapshot(name);
}

void Box::replace_inputs(std::unique_ptr<Source> inputs) {
  if (!handle_) return;
  const StepTimer timer("owner: replace the inputs");
  if (auto replaced = (*handle_)->replace_inputs(inputs.get()); !replaced)
    handle_ = Failure(replaced.error());
}

bool Box::can_change_tenant() const {
  const bool remembers = spec_.root.has_writable_mount() || spec_.lifetime.namespaces == Scope::box;
  return handle_ && running_ == 0 && !remembers && (*handle_)->can_change_tenant();
}

Result<void> Box::end(Result<void> (BoxHandle::*how)()) {
  if (running_ > 0) return invalid("the box is busy with a run");
  const StepTimer timer("owner: close the box");
  ready_warden_.reset();
  auto closed = handle_ ? ((**handle_).*how)() : Result<void>();
  handle_ = invalid("the box is closed");
  return closed;
}

}  // namespace stockade
