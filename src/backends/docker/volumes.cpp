#include "backends/docker/volumes.h"

#include "backends/container/ownership.h"

namespace stockade::docker {

using json::array;
using json::object;

Json volume_at(const std::string& volume, std::string_view target, bool read_only, bool labelled) {
  return object{{"Type", "volume"},
                {"Source", volume},
                {"Target", target},
                {"ReadOnly", read_only},
                {"VolumeOptions", object{{"NoCopy", true}, {"Labels", labelled ? box_labels() : object()}}}};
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
  const auto removed = with_context(str("cannot remove the container {}", container),
                                    engine.call("DELETE", str("/containers/{}?force=1&v=1", container)));
  if (removed || removed.error().code == 404 || removed.error().code == 409) return {};
  return Failure(removed.error());
}

}  // namespace stockade::docker
