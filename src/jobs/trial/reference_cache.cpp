#include "jobs/trial/reference_cache.h"

#include "formats/outcome_json.h"
#include "formats/sha256.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade::trial {
namespace {

// The key cannot cover what the host has installed, what an image's tag points at, or the network. A failure
// expires sooner, because somebody is probably about to fix it.
constexpr Duration life_of_a_pass = 1h;
constexpr Duration life_of_a_failure = 5min;

void add_text(Digest& key, std::string_view text) { key.add(str("{}:{}", text.size(), text)); }

Result<void> add_tree(Digest& key, const std::string& top) {
  add_text(key, top);
  if (!is_folder(top)) {
    if (!top.empty()) add_text(key, TRY(digest_of(top)));
    return {};
  }
  const Fd root = TRY(open_folder(top));
  for (TreeWalk walk(root.get()); const auto entry = TRY(next_entry(walk));) {
    const mode_t mode = entry->status.st_mode;
    add_text(key, str("{:o} {}", mode, entry->path));
    if (S_ISREG(mode) || S_ISLNK(mode)) add_text(key, TRY(digest_of(entry->name, entry->folder)));
  }
  return {};
}

Result<std::string> key_for(const Task& task, const Setup& setup, const std::vector<StagedBundle>& bundles) {
  const Options& options = setup.options;
  const BoxSpec& spec = options.box;
  Digest key;
  add_text(key, task.instruction);
  TRY(add_tree(key, task.workspace));
  for (const std::string& path : task.answer_key) TRY(add_tree(key, path));
  for (const Copy& copy : options.copy_in) TRY(add_tree(key, copy.host_path));
  for (const StagedBundle& bundle : bundles) add_text(key, bundle.target + bundle.manifest_text());
  for (const std::string& text :
       {options.backend, options.runtime, options.image, options.rootfs, spec.syscalls.profile.value_or(""),
        setup.home, setup.tool_home, str("{} {}", name(spec.network.mode), options.network_stated),
        join(spec.environment.variables, "\n"), join(setup.task_variables, "\n"),
        to_line(to_json(options.limits.over(task.limits).resolve()))})
    add_text(key, text);
  for (const Mount& mount : spec.root.mounts) add_text(key, str("{}:{}", mount.source, mount.target));
  for (const HostPort& host : options.allowed_hosts) add_text(key, host.text());
  return std::move(key).hex();
}

}  // namespace

ReferenceCache::ReferenceCache(const Context& context, const Task& task, const Setup& setup,
                               const std::vector<StagedBundle>& bundles)
    : cache_(&context.cache), key_(key_for(task, setup, bundles).value_or("")) {}

std::optional<bool> ReferenceCache::passed() const {
  if (cache_->read(cached_references, key_, life_of_a_pass) == "passed") return true;
  if (cache_->read(cached_references, key_, life_of_a_failure) == "failed") return false;
  return std::nullopt;
}

void ReferenceCache::note(bool passed) const {
  if (!key_.empty()) cache_->write(cached_references, key_, passed ? "passed" : "failed");
}

}  // namespace stockade::trial
