#include "jobs/trial/digests.h"

#include "formats/sha256.h"
#include "jobs/trial/workspace/trees.h"
#include "protocol/encode.h"

namespace stockade::trial {
namespace {

Result<void> add_tree(Digest& key, const std::string& top) {
  key.add(encoded(top.empty()));
  if (!is_folder(top)) {
    if (!top.empty()) key.add(TRY(digest_of(top)));
    return {};
  }
  const Fd root = TRY(open_folder(top));
  for (TreeWalk walk(root.get()); const auto entry = TRY(next_entry(walk));) {
    const mode_t mode = entry->status.st_mode;
    key.add(encoded(mode & (S_IFMT | S_IXUSR), entry->path));
    if (S_ISREG(mode) || S_ISLNK(mode)) key.add(TRY(digest_of(entry->name, entry->folder)));
  }
  return {};
}

bool is_credential(std::string_view variable) {
  const std::string name = lowercase(variable.substr(0, variable.find('=')));
  return std::ranges::any_of(names("key", "key_id", "token", "secret", "password"),
                             [&](auto end) { return name.ends_with(end); });
}

}  // namespace

Result<std::string> digest_of_task(const Task& task) {
  Digest key;
  key.add(encoded(task.instruction));
  for (const std::string& path : {task.workspace, task.uploads, task.image.folder}) TRY(add_tree(key, path));
  for (const std::string& path : task.answer_key) TRY(add_tree(key, path));
  return std::move(key).hex();
}

// Reports keep this, so it is made of the flags' own words. A file that cannot be read is refused later.
std::string digest_of_setup(const Setup& setup) {
  const Options& options = setup.options;
  Digest key;
  const auto add = [&](std::string_view flag, std::string_view value) {
    key.add(str("{} {} {}\n", flag, value.size(), value));
  };
  for (const std::string& word : setup.agent) add("--", word);
  best_effort(add_tree(key, real_path(setup.program).value_or("")));
  for (const Words* variables : {&options.box.environment.variables, &setup.task_variables}) {
    for (const std::string& each : *variables) {
      if (!is_credential(each)) add("env", each);
    }
  }
  for (const Copy& copy : options.copy_in) {
    add("copy-in", copy.name);
    best_effort(add_tree(key, copy.host_path));
  }
  for (const Bundle& bundle : setup.bundles)
    add("bundle", bundle.target + stage_bundle(bundle, {}).value_or(StagedBundle()).manifest_text());
  for (const GatewayRoute& gateway : setup.gateways) add("gateway", gateway.server.url);
  for (const Mount& mount : options.box.root.mounts) add("mount", str("{}:{}", mount.source, mount.target));
  for (const HostPort& host : options.allowed_hosts) add("allow-host", host.text());
  if (options.network_stated) add("network", name(options.box.network.mode));
  for (const Limit limit : every<Limit>()) {
    if (options.limits.states(limit)) add(name(limit), format_limit(options.limits.resolve(), limit));
  }
  if (const Image* image = options.box.root.image()) add("image", image->name);
  add("home", setup.home);
  add("reward", setup.reward);
  return std::move(key).hex();
}

Result<std::string> digest_for_check(const Setup& setup, const std::vector<StagedBundle>& bundles) {
  const Options& options = setup.options;
  Digest key;
  for (const Copy& copy : options.copy_in) TRY(add_tree(key, copy.host_path));
  for (const StagedBundle& bundle : bundles) key.add(encoded(bundle.target, bundle.manifest_text()));
  key.add(encoded(protocol_version, options.backend, options.runtime, options.box, options.copy_in,
                  options.allowed_hosts, options.network_stated, options.limits.resolve(), setup.home,
                  setup.tool_home, setup.task_variables, setup.reward));
  return std::move(key).hex();
}

}  // namespace stockade::trial
