#include <unistd.h>

#include "backends/select.h"
#include "base/interruption.h"
#include "formats/outcome_json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/progress.h"
#include "frontends/cli/terminal.h"
#include "frontends/cli/verbs.h"
#include "jobs/image/image_job.h"

namespace stockade::cli {
namespace {

constexpr OptionSpec tag_flag{"tag", "NAME", "the name to store it under"};
constexpr OptionSpec max_size_flag{"max_size", "SIZE",
                                   "the most that its new layers may take, unpacked (32G)"};

using ImageWork = std::function<Result<void>(const image::Job& job, Options& policy, Progress& progress)>;

Result<void> do_image_job(const Flags& flags, const ImageWork& work) {
  Config config = TRY(load_config(flags["config"]));
  config.backend = Options().backend;  // the store is the native backend's, whichever is the default
  Options policy = TRY(gather_options(flags, config));
  const Interruption interruption = TRY(Interruption::hold());
  const auto backend = TRY(native::make_backend(config.native));
  Progress progress;
  image::Job job{{.backend = backend.get(), .box = policy.box, .cancel_fd = interruption.fd()},
                 images::Store(config.native.image_folder)};
  if (const auto size = flags["max_size"]) job.most_size = TRY(with_context("--max-size", parse_size(*size)));
  job.on_step = [&](std::string_view doing) { doing.empty() ? progress.clear() : progress.show(doing); };
  return work(job, policy, progress);
}

int with_image_job(const Flags& flags, const ImageWork& work) {
  const auto done = do_image_job(flags, work);
  Interruption::pass_on();
  return done ? 0 : refuse(done.error());
}

Result<void> announce(Progress& progress, Result<images::StoredImage> stored) {
  progress.print_line(TRY(std::move(stored)).name);
  return {};
}

Result<std::string> needed_tag(const Flags& flags) {
  if (auto tag = flags["tag"]) return std::move(*tag);
  return invalid("the image needs a name").advise("Give it one with --tag.");
}

int pull_image(const Flags& flags) {
  return with_image_job(flags, [&](const image::Job& job, Options&, Progress& progress) {
    return announce(progress, image::pull(job, flags.operands.front()));
  });
}

int load_image(const Flags& flags) {
  return with_image_job(flags, [&](const image::Job& job, Options&, Progress& progress) -> Result<void> {
    return announce(progress, image::load(job, flags.operands.front(), TRY(needed_tag(flags))));
  });
}

Result<void> check_suits_building(const Flags& flags, const Options& policy) {
  for (const auto& [key, given] :
       {std::pair("ro and --rw", !policy.box.root.mounts.empty()),
        {"copy-in and --copy-out", !policy.copy_in.empty() || !policy.copy_out.empty()},
        {"image and --rootfs", !std::holds_alternative<HostSystem>(policy.box.root.system)},
        {"env and --workdir", flags["env"] || flags["workdir"]},
        {"backend and --seccomp", policy.backend != "native" || policy.box.syscalls.profile}}) {
    if (given)
      return fail(ErrorKind::unsupported,
                  "--{} are not for a build, which has only its folder and --build-arg", key);
  }
  return {};
}

Result<image::Build> read_build(const Flags& flags, Options policy) {
  TRY(check_suits_building(flags, policy));
  Options arguments;
  for (const auto& [key, value] : flags.given) {
    if (key == "build_arg") TRY(with_context("--build-arg", set_option(arguments, "env", value)));
  }
  image::Build build{.folder = flags.operands.front(),
                     .dockerfile = flags["file"].value_or(""),
                     .arguments = std::move(arguments.box.environment.variables),
                     .policy = std::move(policy),
                     .uses_cache = !flags["no_cache"]};
  build.name = TRY(needed_tag(flags));
  build.output = TRY(shown_on(STDERR_FILENO));
  return build;
}

int build_image(const Flags& flags) {
  const auto build = [&](const image::Job& job, Options& policy, Progress& progress) -> Result<void> {
    return announce(progress, image::build(job, TRY(read_build(flags, std::move(policy)))));
  };
  return with_image_job(flags, build);
}

std::string in_mebibytes(Bytes size) { return str("{:.1f}M", static_cast<double>(size) / 1_MiB); }

int list_images(const Flags& flags) {
  return with_image_job(flags, [&](const image::Job& job, Options&, Progress&) -> Result<void> {
    json::array entries;
    std::string table = str("{:<14}{:>7}{:>11}  {}\n", "id", "layers", "size", "name");
    for (const images::StoredImage& image : TRY(job.store.list())) {
      const Bytes size = job.store.size_of(image);
      entries.push_back(json::object{{"name", image.name},
                                     {"id", image.id()},
                                     {"layers", json_texts(image.layers)},
                                     {"size_bytes", size},
                                     {"stored_at", image.stored_at}});
      table += str("{:<14}{:>7}{:>11}  {}\n", image.id().substr(0, 12), image.layers.size(),
                   in_mebibytes(size), image.name);
    }
    print(flags["json"] ? to_line(json::object{{"images", std::move(entries)}}) : table);
    return {};
  });
}

int remove_images(const Flags& flags) {
  return with_image_job(flags, [&](const image::Job& job, Options&, Progress&) -> Result<void> {
    for (const std::string& name : flags.operands) TRY(as_invalid(job.store.remove(name)));
    return {};
  });
}

int prune_images(const Flags& flags) {
  return with_image_job(flags, [&](const image::Job& job, Options&, Progress& progress) -> Result<void> {
    const auto [layers, size] = TRY(image::prune(job));
    progress.print_line(
        str("removed {} {}, {}", layers, layers == 1 ? "layer" : "layers", in_mebibytes(size)));
    return {};
  });
}

}  // namespace

int image_command(Arguments arguments) {
  const std::array<Verb, 6> verbs{{
      {"pull", "REFERENCE", "Fetches an image from a registry, with skopeo.", {max_size_flag}, pull_image},
      {"load",
       "PATH",
       "Takes an OCI layout or archive, an archive of `docker save`, or a root file system.",
       {tag_flag, max_size_flag},
       load_image},
      {"build",
       "FOLDER",
       "Runs the folder's Dockerfile in a box, with buildah.",
       {tag_flag,
        {"file", "FILE", "another Dockerfile"},
        {"build_arg", "NAME=VALUE", "set an ARG of the Dockerfile", true},
        {"no_cache", "", "build it even if nothing has changed"},
        max_size_flag},
       build_image,
       true},
      {"list", "", "Shows the stored images.", {json_flag}, list_images},
      {"remove", "NAME [NAME...]", "Removes names. Their layers stay until a prune.", {}, remove_images},
      {"prune", "", "Removes the layers that no image and no running box has.", {}, prune_images},
  }};
  return run_verb(arguments, verbs, "Keeps the images that native boxes start from with --image.");
}

}  // namespace stockade::cli
