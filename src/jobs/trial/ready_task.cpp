#include "jobs/trial/ready_task.h"

#include "base/path.h"
#include "formats/outcome_json.h"
#include "jobs/trial/digests.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/task_image.h"

namespace stockade::trial {
namespace {

Result<Task> load_for(const Job& job, const std::string& folder) {
  TaskVariables variables{job.setup.options.box.environment.variables, job.setup.task_variables};
  std::ranges::copy(placeholders_for(job.setup.secrets()), std::back_inserter(variables.agents));
  return load_task(folder, variables, *job.catalog);
}

Result<std::vector<StagedBundle>> stage_bundles(const Setup& setup, const Task& task) {
  std::vector<Bundle> bundles = task.bundles;
  for (const Bundle& bundle : setup.bundles) {
    TRY(with_context("--bundle", check_target(bundle.target, bundles)));
    bundles.push_back(bundle);
  }
  Words unseen = task.answer_key;
  if (!setup.tool_home.empty()) unseen.push_back(setup.tool_home);
  std::vector<StagedBundle> staged;
  for (const Bundle& bundle : bundles) {
    if (!setup.out.empty() && overlap(setup.out, bundle.source))
      return invalid("bundle {}: it would show the output folder", bundle.source);
    for (const Mount& mount : setup.options.box.root.mounts) {
      if (mount.writable && overlap(mount.source, bundle.source))
        return invalid("--rw: the agent could change the bundle {}", bundle.source);
    }
    staged.push_back(TRY(stage_bundle(bundle, unseen)));
  }
  return staged;
}

Result<void> prepare_environment(const Job& job, Words secrets, Display& display, ReadyTask& ready) {
  const Task& task = ready.task;
  const Backend& backend = *job.context.backend;
  auto bundles = TRY(stage_bundles(job.setup, task));
  if (!job.setup.tool_home.empty()) secrets.push_back(job.setup.tool_home);
  TrialBoxes boxes(job, task, TRY(agents_system(job, task, display)), secrets);
  if (const Image* image = boxes.context().box.root.image())
    ready.image = {{"name", json_text(image->name)}, {"id", json_text(backend.identify(*image))}};
  TRY(validate(boxes.agents_limits()));
  display.on_step("preparing the workspace");
  Baseline baseline = STEP("trial: prepare the workspace", prepare_baseline(boxes, task, job.setup));
  TaskEnvironment env{&job, &task, boxes, std::move(baseline), std::move(bundles)};
  if (task.tests_image.is_given()) {
    const Image& image = env.tests_image.emplace(TRY(image_from(job, task, task.tests_image, display)));
    env.in_tests_image =
        TRY(with_context("verifier", describe_image(boxes.with_image(image), task.verifier.user)));
  }
  ready.env = std::move(env);
  return {};
}

Result<void> make_ready(const Job& job, const std::string& folder, Display& display, ReadyTask& ready) {
  const auto began = Clock::now();
  const Task& task = ready.task = TRY(load_for(job, folder));
  ready.digest = TRY(as_invalid(digest_of_task(task)));
  Words secrets{job.setup.tasks, task.folder};
  if (!job.setup.out.empty()) secrets.push_back(job.setup.out);
  std::ranges::copy(task.answer_key, std::back_inserter(secrets));
  const auto marker = TRY(make_work_folder(job.context.state_folder));  // stands for all those beside it
  Words unshown = secrets;
  unshown.push_back(marker->path());
  ready.lacks = task.lacks;
  std::ranges::move(conflicts_of(job.setup, task, unshown), std::back_inserter(ready.lacks));
  if (!ready.lacks.empty()) return {};
  TRY(prepare_environment(job, std::move(secrets), display, ready));
  ready.times["prepare"] = Clock::now() - began;

  if (!ready.env) return {};
  TaskEnvironment& env = *ready.env;
  std::string key = ready.digest + TRY(digest_for_check(job.setup, env.bundles)) + to_line(ready.image) +
                    to_line(to_json(env.boxes.agents_limits()));
  if (env.tests_image) key += job.context.backend->identify(*env.tests_image);
  ready.check = STEP("trial: check the task", check_task(env, key, display));
  ready.times["check"] = Clock::now() - began - ready.times["prepare"];
  return {};
}

}  // namespace

std::unique_ptr<ReadyTask> ReadyTask::prepare(const Job& job, const std::string& folder, std::string name,
                                              Display& display) {
  auto ready = std::make_unique<ReadyTask>();
  ready->name = std::move(name);
  if (auto made = make_ready(job, folder, display, *ready); !made)
    ready->lacks.push_back(std::move(made.error()));
  display.on_step("");
  return ready;
}

std::optional<Error> ReadyTask::why_unusable() const {
  if (lacks.empty()) return check ? check->error : std::nullopt;
  Error error = lacks.front();
  for (const Error& more : std::span(lacks).subspan(1)) error.message += "; also, " + more.message;
  return error;
}

std::string digest_of_task_in(const Job& job, const std::string& folder) {
  const auto task = load_for(job, folder);
  return task ? digest_of_task(*task).value_or("") : "";
}

}  // namespace stockade::trial
