#include "jobs/trial/prepare_workspace.h"

#include "base/path.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade::trial {
namespace {

// An agent's scratch covers the image's /app, and only a box can look into an image on every backend.
Result<void> copy_from_image(const TrialBoxes& boxes, const std::string& folder) {
  StepSpec run = boxes.new_setup_step({warden_in_box(), "idle"});
  BoxSpec& spec = run.box;
  if (std::holds_alternative<HostSystem>(spec.root.system)) return {};
  spec.root.shows_warden = true;
  spec.root.scratch = Scratch::memory;
  spec.root.workspace = Root().workspace;
  TRY(run.copy_out(app_folder, path_from(folder, workspace_part)));
  const std::string strays = path_from(folder, "image");
  for (const std::string_view place : {tests_folder, solution_folder})
    TRY(run.copy_out(place, strays + std::string(place)));

  const StepResult ran = boxes.run(std::move(run));
  TRY(check_ran(ran.outcome));
  if (!ran.copied_out_whole)
    return fail(ErrorKind::setup_failed, "cannot read the image's {}: {}", app_folder,
                name(ran.outcome.status));
  for (const std::string_view place : {tests_folder, solution_folder}) {
    if (!TRY(list_folder(TRY(open_folder(strays + std::string(place))).get())).empty())
      return invalid("the image has files in {}, which the agent could read", place);
  }
  for (const std::string& path : ran.outcome.not_copied) {
    if (!is_within(path, app_folder)) continue;
    return fail(ErrorKind::unsupported, "cannot copy {} from the image", path)
        .advise("It must be a file or a folder that any user can read, and fit in --disk.");
  }
  return {};
}

}  // namespace

Result<void> prepare_workspace(const TrialBoxes& boxes, const Task& task, const Options& options,
                               const std::string& folder) {
  TRY(copy_from_image(boxes, folder));
  Packer overlay(Fidelity::whole);
  if (!task.workspace.empty()) overlay.add_path(".", task.workspace);
  for (const Copy& copy : options.copy_in) overlay.add_path(copy.name, copy.host_path);
  const Fd workspace = TRY(open_folder(path_from(folder, workspace_part)));
  TRY(with_context("workspace", as_invalid(unpack(overlay, workspace.get()))));
  TRY(with_context("workdir",
                   as_invalid(descend(workspace.get(), task.workdir.substr(app_folder.size()), 0777))));
  return limit_git_history(boxes, task.history, folder);
}

}  // namespace stockade::trial
