#include "jobs/trial/reference_cache.h"

#include "base/file.h"
#include "formats/outcome_json.h"
#include "formats/sha256.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade::trial {
namespace {

// The key cannot cover what the host has installed, what an image's tag points at, or the network. A failure
// is the one that somebody is about to fix.
constexpr Duration life_of_a_pass = 1h;
constexpr Duration life_of_a_failure = 5min;

class Key {
 public:
  void add(std::string_view text) { digest_.add(str("{}:{}", text.size(), text)); }

  Result<void> add_tree(const std::string& top) {
    add(top);
    if (!is_folder(top)) {
      if (!top.empty()) add(TRY(digest_of(top)));
      return {};
    }
    return for_each_entry(TRY(open_folder(top)).get(),
                          [&](TreeWalk&, const auto& entry, const std::string& path) -> Result<void> {
                            const mode_t mode = entry.status.st_mode;
                            add(str("{:o} {}", mode, path));
                            if (S_ISREG(mode) || S_ISLNK(mode)) add(TRY(digest_of(entry.name, entry.folder)));
                            return {};
                          });
  }

  std::string hex() && { return std::move(digest_).hex(); }

 private:
  Digest digest_;
};

Result<std::string> key_for(const Task& task, const Setup& setup, const std::vector<StagedBundle>& bundles) {
  const Options& options = setup.options;
  const BoxSpec& spec = options.box;
  Key key;
  key.add(task.instruction);
  TRY(key.add_tree(task.workspace));
  for (const std::string& path : task.answer_key) TRY(key.add_tree(path));
  for (const Copy& copy : options.copy_in) TRY(key.add_tree(copy.host_path));
  for (const StagedBundle& bundle : bundles) key.add(bundle.target() + bundle.manifest());
  for (const std::string& text :
       {options.backend, options.runtime, options.image, options.rootfs, spec.syscalls.profile.value_or(""),
        setup.home, setup.tool_home, str("{} {}", name(spec.network.mode), options.network_stated),
        join(spec.environment.variables, "\n"), join(setup.task_variables, "\n"),
        to_line(to_json(options.limits.over(task.limits).resolve()))})
    key.add(text);
  for (const Mount& mount : spec.root.mounts) key.add(str("{}:{}", mount.source, mount.target));
  for (const HostPort& host : options.allowed_hosts) key.add(host.text());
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
