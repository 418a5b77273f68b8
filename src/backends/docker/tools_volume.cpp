#include "backends/docker/tools_volume.h"

#include "backends/docker/volumes.h"
#include "base/file.h"
#include "formats/sha256.h"
#include "protocol/container_plan.h"

namespace stockade {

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
      fill_volumes(engine, image, boost::json::array{volume_at(name_, tools_folder, false, false)}, files));
}

}  // namespace stockade
