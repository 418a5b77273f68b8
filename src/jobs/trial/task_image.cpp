#include "jobs/trial/task_image.h"

#include "base/path.h"
#include "formats/sha256.h"
#include "jobs/image/image_job.h"

namespace stockade::trial {
namespace {

// Each folder has a name of its own, so a new build replaces the last.
Result<std::string> build_for_task(const image::Job& images, const Setup& setup, const Task& task,
                                   const std::string& folder) {
  image::Build build{
      .folder = folder, .name = "stockade-task:" + sha256(folder).substr(0, 16), .pulls_bases = true};
  build.policy = {
      .box = {.network = setup.options.box.network, .confinement = {setup.options.box.confinement.waived}},
      .allowed_hosts = setup.options.allowed_hosts,
      .network_stated = setup.options.network_stated};
  if (task.build_timeout) TRY(build.policy.limits.set(Limit::wall_time, format_time(*task.build_timeout)));
  build.output = function_sink([&](std::string_view bytes) -> Result<void> {
    for (const std::string_view line : split(bytes, '\n')) {
      if (line.starts_with("STEP ")) images.on_step(str("building: {}", line));
    }
    return {};
  });
  return TRY(with_context(base_name(folder) + "/Dockerfile", image::build(images, std::move(build)))).name;
}

}  // namespace

Result<Image> image_from(const Job& job, const Task& task, const ImageSource& source,
                         const Display& display) {
  const Backend& backend = *job.context.backend;
  if (!backend.capabilities().uses_image_store) {
    if (!source.reference.empty()) return Image{source.reference};
    return fail(ErrorKind::unsupported, "{}/Dockerfile: the {} backend cannot build it",
                base_name(source.folder), backend.name())
        .advise("Use the native backend, or build it yourself and name it with --image.");
  }
  image::Job images{job.context, images::Store(job.setup.image_folder)};
  images.context.box = {.confinement = {job.setup.options.box.confinement.waived}};
  images.on_step = display.on_step;
  if (!source.reference.empty()) {
    auto found = images.store.find(source.reference);
    if (!found && found.error().kind == ErrorKind::image_missing)
      found = image::pull(images, source.reference);
    if (found || source.folder.empty() || found.error().kind == ErrorKind::cancelled)
      return Image{TRY(with_context("docker_image", std::move(found))).name};
  }
  return Image{TRY(build_for_task(images, job.setup, task, source.folder))};
}

Result<System> agents_system(const Job& job, const Task& task, const Display& display) {
  const Setup& setup = job.setup;
  const Capabilities can = job.context.backend->capabilities();
  System system = setup.options.box.root.system;
  const bool is_named = std::holds_alternative<Image>(system) ||
                        (std::holds_alternative<RootFolder>(system) && can.uses_host_files);
  if (!is_named && task.image.is_given()) system = TRY(image_from(job, task, task.image, display));
  if (!is_named && !task.unused_environment.empty())
    return invalid("environment/{} would be ignored, since the task has no Dockerfile and no docker_image",
                   task.unused_environment)
        .advise("Add one of those, move the agent's files to workspace/, or name an image with --image.");
  if (setup.required_labels.empty()) return system;
  if (!std::holds_alternative<Image>(system))
    return invalid("require_label: the trial has no image").advise("Name one with --image.");
  if (!can.reads_image_labels)
    return fail(ErrorKind::unsupported, "require_label: the {} backend cannot read an image's labels",
                job.context.backend->name())
        .advise("Use another backend, or check the image elsewhere and name it by its digest.");
  std::get<Image>(system).required_labels = setup.required_labels;
  return system;
}

}  // namespace stockade::trial
