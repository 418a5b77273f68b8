#include "jobs/trial/reference_cache.h"

#include "base/file.h"
#include "base/new_file.h"
#include "base/path.h"
#include "formats/sha256.h"
#include "formats/outcome_json.h"
#include "runner/disk_cache.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade {
namespace {

// The key cannot cover what the host has installed, what an image's tag points at, or the network. A failure
// is the one that somebody is about to mend.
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

Result<std::string> key_for(const Task& task, const TrialSetup& setup,
                            const std::vector<StagedBundle>& bundles) {
  const Options& options = setup.options;
  const Policy& policy = options.policy;
  Key key;
  key.add(task.instruction);
  TRY(key.add_tree(task.workspace));
  for (const std::string& path : task.answer_key) TRY(key.add_tree(path));
  for (const Copy& copy : options.copy_in) TRY(key.add_tree(copy.host_path));
  for (const StagedBundle& bundle : bundles) key.add(bundle.target() + bundle.manifest());
  for (const std::string& text :
       {options.backend, options.runtime, policy.image, policy.rootfs, policy.seccomp.value_or(""),
        setup.home, setup.tool_home, str("{} {}", name(policy.network), options.network_stated),
        join(policy.environment, "\n"), join(setup.task_variables, "\n"),
        to_line(to_json(options.limits.over(task.limits).resolve()))})
    key.add(text);
  for (const Mount& mount : policy.mounts) key.add(str("{}:{}", mount.source, mount.target));
  for (const HostPort& host : options.allowed_hosts) key.add(host.text());
  return std::move(key).hex();
}

}  // namespace

ReferenceCache::ReferenceCache(const Context& context, const Task& task, const TrialSetup& setup,
                               const std::vector<StagedBundle>& bundles) {
  const auto folder = cache_for(context, "references");
  if (!folder) return;
  if (const auto key = key_for(task, setup, bundles)) path_ = path_from(*folder, *key);
}

std::optional<bool> ReferenceCache::passed() const {
  const auto file = path_.empty() ? std::nullopt : lstat_at(path_);
  if (!file) return std::nullopt;
  const bool passed = read_setting(path_) == "passed";
  const std::chrono::seconds age(time(nullptr) - file->st_mtime);
  if (age < -1min || age > (passed ? life_of_a_pass : life_of_a_failure)) return std::nullopt;
  return passed;
}

void ReferenceCache::note(bool passed) const {
  if (!path_.empty()) best_effort(replace_file(path_, passed ? "passed\n" : "failed\n"));
}

}  // namespace stockade
