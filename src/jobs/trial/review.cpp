#include "jobs/trial/review.h"

#include "base/file.h"
#include "base/path.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/work/holds.h"
#include "jobs/trial/workspace/trees.h"
#include "protocol/layer_unpacker.h"

namespace stockade::trial {
namespace {

Result<std::unique_ptr<LayerUnpacker>> into_folder(const std::string& folder, std::string_view place) {
  return std::make_unique<LayerUnpacker>(TRY(make_folder(folder)), LayerUnpacker::Place::host,
                                         in_layer(place));
}

Result<void> copy_to_host(std::unique_ptr<Source> layer, const std::string& folder, std::string_view place) {
  return with_kind(ErrorKind::io_failed, transfer(*layer, *TRY(into_folder(folder, place))));
}

Words artifact_places(const TaskEnvironment& env) {
  Words places;
  for (const std::string& path : env.task->artifacts)
    places.push_back(path_from(env.baseline.agent.workdir, path));
  return places;
}

// The comparison's box also gives the workspace and the artifacts as they were.
Result<void> compare_with_start(const TaskEnvironment& env, AgentKind kind, Work& work, Spool& start) {
  StepSpec run = TRY(step_like_agents(env, kind, helper_command(Helper::compare)));
  run.box.environment.workdir = "/";
  run.box.environment.user = "0";
  run.limits.memory = std::max<Bytes>(run.limits.memory, 512_MiB);
  run.limits.output = 1_GiB;
  run.channels.inputs[0] = work.layer->spool().source();
  run.channels.fidelity = Fidelity::exact;
  run.channels.files_out = start.sink();
  run.fetch(env.baseline.workspace);
  for (const std::string& place : artifact_places(env)) run.fetch(place);
  TRY(work.layer->note_differences(TRY(helpers_answer(env.boxes.run(std::move(run)).outcome))));
  return work.outcome.not_copied.empty() ? work.layer->check_new_folders_are_whole() : Result<void>();
}

void keep_original_hooks(const TaskEnvironment& env, int workspace, Work& work) {
  const std::string top = in_layer(env.baseline.workspace);
  for (const ChangedFile& file : work.layer->files()) {
    if (file.difference != Difference::modified || !is_pytest_hook(base_name(file.path())) ||
        !is_within(file.path(), top))
      continue;
    const auto text =
        read_inside(workspace, path_from(app_folder, file.path().substr(top.size() + 1)), 16_MiB);
    if (text) work.original_hooks[file.path()] = *text;
  }
}

Result<void> gather_artifacts(const TaskEnvironment& env, const Spool& start, Work& work) {
  Words places = artifact_places(env);
  if (places.empty() && !env.tests_image) return {};
  places.push_back(path_from(logs_folder, "artifacts"));
  WorkLayer before(env.boxes.context().state_folder);
  TRY(transfer(*start.source(), *before.sink()));
  const auto is_artifact = [&](const ChangedFile& file) {
    return file.hold != Hold::link && file.hold != Hold::ignored &&
           std::ranges::any_of(places, std::bind_front(is_within, "/" + file.path()));
  };
  work.artifacts = std::make_shared<Spool>(env.boxes.context().state_folder);
  for (const WorkLayer* layer : {&before, work.layer.get()})
    TRY(transfer(*layer->select(is_artifact), *work.artifacts->sink()));
  return places.size() > 1
             ? copy_to_host(work.artifacts->source(), path_from(work.folder, artifacts_part), "/")
             : Result<void>();
}

Result<void> fill_output_folder(const TaskEnvironment& env, const Spool& start, Work& work) {
  const auto part = [&](std::string_view name) { return path_from(work.folder, name); };
  const std::string& workspace = env.baseline.workspace;
  const WorkLayer& layer = *work.layer;
  TRY(copy_to_host(start.source(), part(workspace_part), workspace));
  keep_original_hooks(env, TRY(open_folder(part(workspace_part))).get(), work);
  const auto is_in = [](const ChangedFile& file, std::string_view place) {
    return is_within("/" + file.path(), place);
  };
  TRY(copy_to_host(layer.select([&](const ChangedFile& file) {
    return file.difference != Difference::none && file.hold == Hold::none && is_in(file, workspace);
  }),
                   part(workspace_part), workspace));

  const Redactor redactor(env.job->setup.private_variables());
  TRY(copy_to_host(
      layer.select([&](const ChangedFile& file) { return is_in(file, logs_folder); }, masking(redactor)),
      part(logs_part), logs_folder));
  const auto is_replaced = [&](const ChangedFile& file) {
    return file.hold > Hold::ignored && file.is_change() && file.entry.mode != 0 && is_in(file, workspace) &&
           !is_within(workspace, "/" + file.path());
  };
  if (std::ranges::any_of(layer.files(), is_replaced))
    TRY(copy_to_host(layer.select(is_replaced), part(replaced_part), workspace));
  return gather_artifacts(env, start, work);
}

}  // namespace

ContentFilter masking(const Redactor& redactor) {
  return {std::bind_front(&Redactor::mask, &redactor), redactor.longest()};
}

Result<void> review(const TaskEnvironment& env, AgentKind kind, Work& work) {
  if (!work.layer) return {};
  Spool start(env.boxes.context().state_folder);
  TRY(compare_with_start(env, kind, work, start));
  HoldRules rules{env.task, env.baseline.workspace, env.baseline.agent.path};
  for (const Mount& mount : env.job->setup.options.box.root.mounts) rules.ignored.push_back(mount.target);
  for (const Bundle& bundle : env.bundles) rules.ignored.push_back(bundle.target);
  hold_changes(*work.layer, rules);
  return fill_output_folder(env, start, work);
}

}  // namespace stockade::trial
