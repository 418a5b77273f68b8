#include "backends/select.h"

#include "backends/docker/docker.h"
#include "backends/landlock/landlock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "box/box.h"

namespace stockade {
namespace {

// Finds the engine as the docker command does, except that Docker contexts are not read.
Result<http::Endpoint> find_engine(const Config& config) {
  std::string address = config.docker_host.empty() ? own_variable("DOCKER_HOST") : config.docker_host;
  if (address.empty()) address = "unix:///var/run/docker.sock";
  if (address.starts_with("ssh://"))
    return fail(ErrorKind::unsupported, "DOCKER_HOST: cannot reach {}, since it takes SSH", address)
        .advise("Forward the engine's socket with `ssh -L`, and name that.");
  http::Endpoint engine = TRY(with_context("DOCKER_HOST", http::parse_endpoint(address)));
  if (!address.starts_with("tcp://")) return engine;

  const bool secure = !own_variable("DOCKER_TLS_VERIFY").empty();
  if (!mentions(address.substr(address.rfind(']') + 1), ":" + engine.port))
    engine.port = secure ? "2376" : "2375";
  if (!secure) return engine;
  std::string folder = own_variable("DOCKER_CERT_PATH");
  if (folder.empty()) folder = path_from(own_variable("HOME"), ".docker");
  const auto pem = [&](const char* name) {
    return with_context("DOCKER_CERT_PATH", load_text(path_from(folder, name)));
  };
  engine.tls = {.authority = TRY(pem("ca.pem"))};
  if (lstat_at(path_from(folder, "cert.pem"))) {
    engine.tls->certificate = TRY(pem("cert.pem"));
    engine.tls->key = TRY(pem("key.pem"));
  }
  return engine;
}

std::optional<Mount> moved_mount(const Options& options) {
  for (const Mount& mount : options.box.root.mounts) {
    if (real_path(mount.source).value_or(mount.source) != real_path(mount.target).value_or("")) return mount;
  }
  return std::nullopt;
}

// Only if the same box has been seen to work there.
std::string offer_landlock(const std::string& state_folder, const std::string& config_file, BoxSpec spec,
                           const Limits& limits) {
  spec.environment.warm.reset();
  const auto backend = landlock::make_backend(state_folder);
  if (!backend) return "";
  const Outcome tried = Box(**backend, std::move(spec)).run({"/bin/sh", "-c", ":"}, limits);
  if (tried.error && !tried.error->is_about_the_command()) return "";
  return str(
      R"(Or use the landlock backend, which works here without privileges: add --backend landlock, or )"
      R"(put backend = "landlock" in {}.)",
      config_file);
}

Result<std::unique_ptr<Backend>> make_named(const Options& options, const Config& config, int cancel_fd) {
  if (options.backend == "native") {
    native::Settings settings = config.native;
    if (!moved_mount(options))
      settings.alternative = std::bind_front(offer_landlock, settings.state_folder, config.path);
    return native::make_backend(std::move(settings));
  }
  if (options.backend == "landlock") return landlock::make_backend(config.native.state_folder);

  ContainerSettings common{
      .runtime = options.runtime, .state_folder = config.native.state_folder, .cancel_fd = cancel_fd};
  if (config.native.ids_stated || config.native.ids.count != IdRange().count) common.ids = config.native.ids;
  if (options.backend == "docker") return docker::make_backend(TRY(find_engine(config)), common);

  kubernetes::PodSettings pods = config.pods;
  if (!options.warden_image.empty()) pods.warden_image = options.warden_image;
  return kubernetes::make_backend(
      {TRY(kubernetes::find_cluster(config.cluster)), std::move(pods), std::move(common)});
}

// An option that the backend would have to ignore is an error.
Result<void> check_options(const Options& options, const Backend& backend) {
  const Capabilities can = backend.capabilities();
  for (const auto& [key, value] :
       {std::pair("runtime", &options.runtime), {"warden_image", &options.warden_image}}) {
    if (value->empty() || !can.is_local) continue;
    return fail(ErrorKind::unsupported, "{}: the {} backend has no containers", key, backend.name())
        .advise("Add --backend docker or kubernetes.");
  }
  // The kernel itself looks for a program's loader, and it would not find one there.
  if (const auto mount = can.has_namespaces ? std::nullopt : moved_mount(options))
    return fail(ErrorKind::unsupported, "{}: the {} backend cannot mount {} at another path, {}",
                mount->writable ? "rw" : "ro", backend.name(), mount->source, mount->target)
        .advise("Use it at its own path, or bring it in with --copy-in.");
  if (!options.rootfs.empty() && !options.image.empty() && can.uses_host_files)
    return invalid("rootfs: it cannot go with an image").advise("Give only one of the two.");
  if (options.rootfs.empty() || options.image.empty() || can.uses_host_files) return {};
  return fail(ErrorKind::unsupported, "rootfs: the {} backend takes its files from the image", backend.name())
      .advise("Make an image of the folder, and name that with --image.");
}

}  // namespace

Result<std::unique_ptr<Backend>> make_backend(const Options& options, const Config& config, int cancel_fd) {
  auto backend = TRY(make_named(options, config, cancel_fd));
  TRY(check_options(options, *backend));
  return backend;
}

void default_to_loopback(Options& options, const Backend& backend) {
  if (options.network_stated) return;
  options.box.network.no_loopback = !backend.capabilities().has_private_loopback;
  if (!options.box.network.no_loopback) options.box.network.mode = NetworkMode::loopback;
}

}  // namespace stockade
