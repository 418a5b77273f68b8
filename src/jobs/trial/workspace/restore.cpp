#include "jobs/trial/workspace/restore.h"

#include <unistd.h>

#include <cstdio>
#include <set>

#include "base/file.h"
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
    TRY(for_each_entry(work_.get(), std::bind_front(&Restorer::take_out_change, this)));
    TRY(put_back());
    // Taking one link out can change where another leads.
    for (size_t before = SIZE_MAX; std::exchange(before, taken_out_) != taken_out_;)
      TRY(for_each_entry(work_.get(), std::bind_front(&Restorer::take_out_stray_link, this)));
    return std::vector(changed_.begin(), changed_.end());
  }

 private:
  Result<bool> is_as_shipped(const TreeWalk::Entry& entry, const std::string& path) {
    const Fd folder = in_shipped_.descend(prepared_.get(), parent_of(path)).value_or(Fd());
    const auto status = lstat_at(entry.name, folder.get());
    if (!status || ((status->st_mode ^ entry.status.st_mode) & (S_IFMT | S_IRWXU)) != 0) return false;
    if (S_ISDIR(status->st_mode)) return true;
    return status->st_size == entry.status.st_size &&
           TRY(digest_of(entry.name, folder.get())) == TRY(digest_of(entry.name, entry.folder));
  }

  // Under its own path if that is free, so nothing of the agent's is lost.
  Result<void> set_aside(int folder, const std::string& path) {
    if (!aside_) aside_ = TRY(make_folder(plan_->aside));
    const std::string name = base_name(path);
    const Fd place = descend(aside_.get(), parent_of(path), 0755).value_or(Fd());
    if (lstat_at(name, place.get()) || renameat(folder, name.c_str(), place.get(), name.c_str()) != 0)
      TRY(sys(renameat(folder, name.c_str(), aside_.get(), random_name().c_str()), "set {} aside", path));
    changed_.insert(path);
    ++taken_out_;
    return {};
  }

  Result<void> take_out_change(TreeWalk& walk, const TreeWalk::Entry& entry, const std::string& path) {
    if (entry.name == "__pycache__") {  // Python would run these in place of any source that is put back
      walk.skip();
      return remove_tree(entry.name, entry.folder);
    }
    const mode_t mode = entry.status.st_mode;
    if (S_ISDIR(mode) && !entry.leaving) return {};
    const Protection& protection = plan_->protection;
    const bool guarded = protection.covers(path) || (S_ISLNK(mode) && protection.lies_on_the_way(path));
    if (!guarded || TRY(is_as_shipped(entry, path))) return {};
    if (!S_ISDIR(mode)) return set_aside(entry.folder, path);
    unlinkat(entry.folder, entry.name.c_str(), AT_REMOVEDIR);  // unless it has something that is exempt
    return {};
  }

  // Whether the path is there now. If not, nothing is in its way.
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
    TRY(for_each_entry(prepared_.get(),
                       [&](TreeWalk& walk, const auto& entry, const std::string& path) -> Result<void> {
                         const mode_t mode = entry.status.st_mode;
                         if (entry.name == "__pycache__") walk.skip();
                         if (entry.leaving || entry.name == "__pycache__" ||
                             !plan_->protection.covers(path) || TRY(make_way(path, S_ISDIR(mode))))
                           return {};
                         if (S_ISDIR(mode)) missing.add_folder(path);
                         if (S_ISLNK(mode)) missing.add_link(path, TRY(read_link(entry.name, entry.folder)));
                         if (S_ISREG(mode)) missing.add_path(path, path_from(plan_->prepared, path));
                         if (!S_ISDIR(mode)) changed_.insert(path);
                         return {};
                       }));
    return unpack(missing, work_.get());
  }

  Result<void> take_out_stray_link(TreeWalk& /*walk*/, const TreeWalk::Entry& entry,
                                   const std::string& path) {
    if (!S_ISLNK(entry.status.st_mode)) return {};
    const auto end = resolve(work_.get(), path_from(app_folder, path));
    const auto holds_end = [&](std::string_view place) { return end && is_within(*end, place); };
    if (holds_end(app_folder) || std::ranges::any_of(plan_->harmless, holds_end) ||
        TRY(is_as_shipped(entry, path)))
      return {};
    return set_aside(entry.folder, path);
  }

  const Restoration* plan_;
  Fd prepared_;
  Fd work_;
  Fd aside_;
  FolderCursor in_shipped_;
  std::set<std::string> changed_;
  size_t taken_out_ = 0;
};

}  // namespace

Result<Words> restore(const Restoration& restoration) {
  return Restorer(restoration, TRY(open_folder(restoration.prepared)), TRY(open_folder(restoration.work)))
      .run();
}

}  // namespace stockade::trial
