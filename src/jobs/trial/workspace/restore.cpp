#include "jobs/trial/workspace/restore.h"

#include <unistd.h>

#include <cstdio>
#include <set>

#include "base/folder_cursor.h"
#include "base/path.h"
#include "jobs/trial/task/task.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade::trial {
namespace {

class Restorer {
 public:
  Restorer(const Restoration& plan, Fd prepared, Fd work)
      : plan_(&plan), prepared_(std::move(prepared)), work_(std::move(work)) {}

  Result<Words> run() {
    for (TreeWalk walk(work_.get()); const auto entry = TRY(next_entry(walk));)
      TRY(take_out_change(walk, *entry));
    TRY(put_back());
    // Taking one link out can change where another leads.
    for (bool again = true; again;) again = TRY(take_out_stray_links());
    return std::vector(changed_.begin(), changed_.end());
  }

 private:
  Result<bool> is_unchanged(const TreeEntry& entry) {
    const Fd folder = in_prepared_.descend(prepared_.get(), parent_of(entry.path)).value_or(Fd());
    const auto status = lstat_at(entry.name, folder.get());
    if (!status || ((status->st_mode ^ entry.status.st_mode) & (S_IFMT | S_IRWXU)) != 0) return false;
    if (S_ISDIR(status->st_mode)) return true;
    return status->st_size == entry.status.st_size &&
           TRY(digest_of(entry.name, folder.get())) == TRY(digest_of(entry.name, entry.folder));
  }

  // It keeps its path if that is free, and otherwise gets a random name, so nothing of the agent's is lost.
  Result<void> set_aside(int folder, const std::string& path) {
    if (!aside_) aside_ = TRY(make_folder(plan_->aside));
    const std::string name = base_name(path);
    const Fd place = descend(aside_.get(), parent_of(path), 0755).value_or(Fd());
    if (lstat_at(name, place.get()) || renameat(folder, name.c_str(), place.get(), name.c_str()) != 0)
      TRY(sys(renameat(folder, name.c_str(), aside_.get(), random_name().c_str()), "set {} aside", path));
    changed_.insert(path);
    return {};
  }

  Result<void> take_out_change(TreeWalk& walk, const TreeEntry& entry) {
    if (entry.name == "__pycache__") {  // Python would run these in place of any source that is put back
      walk.skip();
      return remove_tree(entry.name, entry.folder);
    }
    const mode_t mode = entry.status.st_mode;
    if (S_ISDIR(mode) && !entry.leaving) return {};
    const bool guarded = plan_->protection.covers(entry.path) ||
                         (S_ISLNK(mode) && plan_->protection.lies_on_the_way(entry.path));
    if (!guarded || TRY(is_unchanged(entry))) return {};
    if (!S_ISDIR(mode)) return set_aside(entry.folder, entry.path);
    unlinkat(entry.folder, entry.name.c_str(), AT_REMOVEDIR);  // unless it has something that is exempt
    return {};
  }

  // Returns whether the path exists. If it does not, whatever stood in its way has been set aside.
  Result<bool> make_way(const std::string& path, bool for_folder) {
    for (size_t end = 0; end != std::string::npos;) {
      end = path.find('/', end + 1);
      const std::string step = path.substr(0, end);
      const Fd folder = TRY(descend(work_.get(), parent_of(step)));
      const auto status = lstat_at(base_name(step), folder.get());
      if (!status) return false;
      if (S_ISDIR(status->st_mode) == (for_folder || step != path)) continue;
      TRY(set_aside(folder.get(), step));
      return false;
    }
    return true;
  }

  Result<void> put_back() {
    Packer missing(Fidelity::whole);
    for (TreeWalk walk(prepared_.get()); const auto entry = TRY(next_entry(walk));) {
      const std::string& path = entry->path;
      const mode_t mode = entry->status.st_mode;
      if (entry->name == "__pycache__") {
        walk.skip();
        continue;
      }
      if (entry->leaving || !plan_->protection.covers(path) || TRY(make_way(path, S_ISDIR(mode)))) continue;
      if (S_ISDIR(mode)) missing.add_folder(path);
      if (S_ISLNK(mode)) missing.add_link(path, TRY(read_link(entry->name, entry->folder)));
      if (S_ISREG(mode)) missing.add_path(path, path_from(plan_->prepared, path));
      if (!S_ISDIR(mode)) changed_.insert(path);
    }
    return unpack(missing, work_.get());
  }

  // Returns whether there were any.
  Result<bool> take_out_stray_links() {
    bool found = false;
    for (TreeWalk walk(work_.get()); const auto entry = TRY(next_entry(walk));) {
      if (!S_ISLNK(entry->status.st_mode)) continue;
      const auto end = resolve(work_.get(), path_from(app_folder, entry->path));
      const auto holds_end = [&](std::string_view place) { return end && is_within(*end, place); };
      if (holds_end(app_folder) || std::ranges::any_of(plan_->harmless, holds_end)) continue;
      if (TRY(is_unchanged(*entry))) continue;
      TRY(set_aside(entry->folder, entry->path));
      found = true;
    }
    return found;
  }

  const Restoration* plan_;
  Fd prepared_;
  Fd work_;
  Fd aside_;
  FolderCursor in_prepared_;
  std::set<std::string> changed_;
};

}  // namespace

Result<Words> restore(const Restoration& plan) {
  return Restorer(plan, TRY(open_folder(plan.prepared)), TRY(open_folder(plan.work))).run();
}

}  // namespace stockade::trial
