// Git history in a workspace, where a later commit may hold the fix.
#include "jobs/trial/prepare_workspace.h"

#include <cstdio>

#include "base/path.h"
#include "embedded/jobs_trial.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade::trial {
namespace {

// Like git, this goes by the contents, because --separate-git-dir and --bare allow any name.
bool is_git_folder(const TreeWalk::Entry& entry) {
  const auto has = [&](std::string_view part) {
    return lstat_at(path_from(entry.name, part), entry.folder).has_value();
  };
  return S_ISDIR(entry.status.st_mode) && !entry.leaving &&
         std::ranges::all_of(names("HEAD", "objects", "refs"), has);
}

bool is_bare(const TreeWalk::Entry& git_folder) {
  const std::string config = git_folder.name + "/config";
  const auto file = lstat_at(config, git_folder.folder);
  return file && S_ISREG(file->st_mode) && mentions(read_setting(config, git_folder.folder), "bare = true");
}

// Each comes before those that are inside it.
Result<Words> git_folders_in(const std::string& workspace, History history) {
  Words found;
  const Fd root = TRY(open_folder(workspace));
  for (TreeWalk walk(root.get()); const auto entry = TRY(next_entry(walk));) {
    const std::string& path = entry->path;
    if (entry->name == ".git" && S_ISLNK(entry->status.st_mode))
      return fail(ErrorKind::unsupported, "the workspace's {} is a link, so its history cannot be checked",
                  path)
          .advise(R"(Make it a folder, or set stockade.git_history to "keep".)");
    if (!is_git_folder(*entry)) continue;
    if (history == History::prune && is_bare(*entry))
      return fail(ErrorKind::unsupported,
                  "the workspace's {} is a bare repository, whose HEAD may hold the fix", path)
          .advise(R"(Set stockade.git_history to "remove" or "keep".)");
    found.push_back(path);
  }
  return found;
}

Result<void> prune_history(const TrialBoxes& boxes, const std::string& folder, const Words& all,
                           const Words& outermost) {
  const std::string workspace = path_from(folder, workspace_part);
  const auto pruned = [&](size_t i) { return str("{}/pruned/{}", folder, i); };
  StepSpec run = boxes.new_setup_step({"sh", "-c", std::string(embedded::prune_history_sh), "prune_history"});
  run.box.root.mounts = boxes.context_for(Role::tool).box.root.mounts;  // git may be in one
  for (const std::string& path : all) run.command.push_back(path_from(app_folder, path));
  for (size_t i = 0; i < outermost.size(); ++i) {
    run.copy_in(path_from(workspace, outermost[i]), path_from(app_folder, outermost[i]));
    TRY(run.copy_out(path_from(app_folder, outermost[i]), pruned(i)));
  }
  const StepResult ran = boxes.run(std::move(run));
  const Outcome& outcome = ran.outcome;
  if (!outcome.error || !outcome.error->is_about_the_command()) TRY(check_ran(outcome));
  if (outcome.status != Status::ok || !ran.copied_out_whole || !outcome.not_copied.empty()) {
    const std::string words = outcome.error ? outcome.error->message : outcome.standard_error.value_or("");
    return fail(ErrorKind::unsupported,
                "the workspace's {} may hold the fix in a later commit, and cannot be pruned: {}",
                all.front(), trim(words).empty() ? name(outcome.status) : trim(words).substr(0, 500))
        .advise(R"(Give the box git and sh, or set stockade.git_history to "remove" or "keep".)");
  }
  for (size_t i = 0; i < outermost.size(); ++i) {
    const std::string place = path_from(workspace, outermost[i]);
    TRY(remove_tree(place));
    TRY(sys(std::rename(pruned(i).c_str(), place.c_str()), "replace {}", outermost[i]));
  }
  return {};
}

}  // namespace

Result<void> limit_git_history(const TrialBoxes& boxes, History history, const std::string& folder) {
  if (history == History::keep) return {};
  const std::string workspace = path_from(folder, workspace_part);
  const Words all = TRY(git_folders_in(workspace, history));
  Words outermost;
  for (const std::string& path : all) {
    if (outermost.empty() || !is_within(path, outermost.back())) outermost.push_back(path);
  }
  if (history == History::prune && !all.empty()) return prune_history(boxes, folder, all, outermost);
  for (const std::string& path : outermost) TRY(remove_tree(path_from(workspace, path)));
  return {};
}

}  // namespace stockade::trial
