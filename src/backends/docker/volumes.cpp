#include "backends/docker/volumes.h"

#include "backends/container/ownership.h"
#include "base/file.h"
#include "formats/sha256.h"
#include "protocol/container_plan.h"

namespace stockade::docker {

using json::array;
using json::object;

Json volume_at(const std::string& volume, std::string_view target, bool read_only, bool is_the_boxs) {
  return object{
      {"Type", "volume"},
      {"Source", volume},
      {"Target", target},
      {"ReadOnly", read_only},
      {"VolumeOptions", object{{"NoCopy", true}, {"Labels", is_the_boxs ? box_labels() : object()}}}};
}

Result<void> fill_volumes(const Engine& engine, const std::string& image, const array& mounts,
                          std::span<const TarEntry> files) {
  std::string tar = TRY(make_tar(files));
  const std::string temporary = new_box_name();
  const object request{{"Image", image},
                       {"Entrypoint", array{"never-started"}},
                       {"Labels", box_labels()},
                       {"HostConfig", object{{"NetworkMode", "none"}, {"Mounts", mounts}}}};
  const std::string folder = http::percent_encoded(text_of(mounts.front(), "/Target"));
  auto filled = engine.call("POST", "/containers/create?name=" + temporary, request);
  if (filled) {
    filled = engine.call({.method = "PUT",
                          .target = str("/containers/{}/archive?path={}", temporary, folder),
                          .body = std::move(tar),
                          .headers = {{"Content-Type", "application/x-tar"}}});
  }
  best_effort(remove_container(engine, temporary));
  return filled ? Result<void>() : Failure(filled.error());
}

Result<void> remove_container(const Engine& engine, const std::string& container) {
  const auto removed = engine.call("DELETE", str("/containers/{}?force=1&v=1", container));
  const bool going = !removed && (removed.error().code == 404 || removed.error().code == 409);
  if (removed || going) return {};
  return with_context(str("cannot remove the container {}", container),
                      Result<void>(Failure(removed.error())));
}

Result<ToolsVolume> ToolsVolume::of(const std::string& warden_path) {
  ToolsVolume volume;
  volume.warden_ = TRY(with_kind(ErrorKind::setup_failed, read_file(warden_path, AT_FDCWD, 256_MiB),
                                 "Keep stockade-warden in the same folder as stockade."));
  volume.name_ = "stockade-warden-" + sha256(volume.warden_).substr(0, 24);
  return volume;
}

Result<void> ToolsVolume::upload(const Engine& engine, const std::string& image) const {
  // The link comes last, so that it never leads to half a file.
  const std::string copy = "warden-" + random_name();
  const std::vector<TarEntry> files{{copy, S_IFREG | 0755, warden_},
                                    {std::string(warden_file), S_IFLNK | 0777, copy}};
  return with_context(
      "cannot upload the warden",
      fill_volumes(engine, image, json::array{volume_at(name_, tools_folder, false, false)}, files));
}

}  // namespace stockade::docker
