// What is refused before anything of a trial runs.
#include "jobs/trial/setup.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/encoding.h"
#include "proxy/address.h"

namespace stockade::trial {
namespace {

Result<void> check_shows_none(std::string_view flag, const std::string& source, const Words& secrets) {
  for (const std::string& secret : secrets) {
    if (overlap(source, secret))
      return invalid("{}: {} would show {}, which must stay out of the agent's box", flag, source, secret);
  }
  return {};
}

Result<void> check_mounts(const BoxSpec& spec, const Words& secrets) {
  for (const Mount& mount : spec.root.mounts) {
    const std::string_view flag = mount.writable ? "--rw" : "--ro";
    TRY(check_shows_none(flag, mount.source, secrets));
    const auto covers = [&](std::string_view place) { return is_within(place, mount.target); };
    const auto meets = [&](std::string_view place) { return overlap(place, mount.target); };
    if (std::ranges::any_of(names(app_folder, home_folder), covers) ||
        std::ranges::any_of(names(tests_folder, solution_folder, logs_folder, own_inputs, mock_folder),
                            meets))
      return invalid("{}: a trial needs {} for something else", flag, mount.target);
    for (const Mount& other : spec.root.mounts) {
      if (mount.writable && !other.writable && overlap(mount.source, other.source))
        return invalid("--rw: the agent could change {}, which grading sees too", other.source);
    }
  }
  return {};
}

Result<void> resolve_folder(std::string_view flag, std::string& path) {
  if (path.empty()) return {};
  path = TRY(with_context(flag, as_invalid(real_path(path))));
  if (!is_folder(path)) return invalid("{}: {} is not a folder", flag, path);
  return {};
}

Result<void> check_copies(const Setup& setup, Words secrets) {
  if (!setup.tool_home.empty()) secrets.push_back(setup.tool_home);
  TRY(check_mounts(setup.options.box, secrets));
  if (!setup.home.empty()) TRY(check_shows_none("--home", setup.home, secrets));
  if (!setup.program.empty()) TRY(check_shows_none("the agent's command", setup.program, secrets));
  for (const Copy& copy : setup.options.copy_in) TRY(check_shows_none("--copy-in", copy.host_path, secrets));
  return {};
}

// The proxy lets a name lead to a private address only if that address is listed too, so this covers names.
Result<void> check_private_hosts(const Setup& setup, const Task& task) {
  const Options& options = setup.options;
  if (options.network_stated && options.box.network.mode != NetworkMode::loopback) return {};  // it gets none
  for (const HostPort& host : task.listed_hosts()) {
    const auto address = IpAddress::parse(host.host);
    if (!address || contains(setup.task_hosts, host) || contains(options.allowed_hosts, host)) continue;
    if (address->is_private() || address->is_own())
      return fail(ErrorKind::unsupported,
                  "task.toml: the task lists {}, which is on this host or a private network", host.text())
          .advise("If you trust it with that, pass --task-host {}.", host.text());
  }
  return {};
}

// A task may list the public hosts that it needs, but only the operator can open whole domains, or
// everything.
Result<void> check_network(const Options& options, const Task& task) {
  const bool has_chosen = options.network_stated || !options.allowed_hosts.empty();
  if (!task.needs_internet.empty() && !has_chosen && task.agent.hosts.empty() && task.verifier.hosts.empty())
    return fail(ErrorKind::unsupported, "task.toml: {}: the task needs the internet", task.needs_internet)
        .advise("Allow that with --network public.");
  const bool is_settled = contains(options.allowed_hosts, any_public_server()) ||
                          (options.network_stated && options.box.network.mode != NetworkMode::loopback);
  for (const HostPort& host : task.listed_hosts()) {
    if (host.is_pattern() && !is_settled)
      return fail(ErrorKind::unsupported, "task.toml: allowed_hosts: the task needs every host of {}",
                  host.host)
          .advise("Allow that with --network public. The task still gets only the hosts that it lists.");
  }
  return {};
}

Result<void> check_parts(const Setup& setup, const Task& task) {
  if (setup.oracle && task.solve_command.empty())
    return invalid("--oracle: the task has no solution/solve.sh");
  for (const std::string& part :
       {task.workspace, task.tests, task.solution, task.uploads, task.image.folder}) {
    if (!part.empty() && is_within(setup.out, part)) return invalid("--out: it is inside {}", part);
  }
  return {};
}

Result<void> check_secrets(const Setup& setup) {
  if (!setup.gateways.empty() && setup.options.box.network.mode == NetworkMode::host)
    return invalid("--gateway: it cannot go with --network host").advise("Use --network public.");
  for (const std::string& secret : setup.secrets()) {
    const std::string name = secret.substr(0, secret.find('='));
    if (secret.ends_with(name + '=') || printable(secret) != secret)
      return invalid("--secret: the value of {} is empty, or is not one line of text", name);
    for (const std::string& variable : setup.options.box.environment.variables) {
      if (variable.starts_with(name + '='))
        return invalid("--secret: --env would give {} to the agent", name);
    }
  }
  return {};
}

}  // namespace

Words Setup::secrets() const {
  Words all;
  for (const GatewayRoute& gateway : gateways) std::ranges::copy(gateway.secrets, std::back_inserter(all));
  return all;
}

Words Setup::private_variables() const {
  Words variables = options.box.environment.variables;
  std::erase_if(variables, [](const std::string& each) { return each.starts_with("PATH="); });
  std::ranges::copy(task_variables, std::back_inserter(variables));
  std::ranges::copy(secrets(), std::back_inserter(variables));
  return variables;
}

Result<void> validate_setup(Setup& setup) {
  if (!setup.options.copy_out.empty())
    return fail(ErrorKind::unsupported,
                "--copy-out: a trial copies its whole workspace to its output folder");
  if (setup.options.box.root.scratch != Scratch::disk)
    return fail(ErrorKind::unsupported, "--scratch: a trial's is on disk");
  setup.tasks = TRY(as_invalid(real_path(setup.tasks)));
  TRY(resolve_folder("--home", setup.home));
  TRY(resolve_folder("--tool-home", setup.tool_home));
  return check_secrets(setup);
}

std::vector<Error> conflicts_of(const Setup& setup, const Task& task, const Words& secrets) {
  std::vector<Error> conflicts;
  for (const Result<void>& checked : {check_parts(setup, task), check_network(setup.options, task),
                                      check_private_hosts(setup, task), check_copies(setup, secrets)}) {
    if (!checked) conflicts.push_back(checked.error());
  }
  return conflicts;
}

}  // namespace stockade::trial
