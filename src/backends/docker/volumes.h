// Putting files in volumes, and the removal of what held them.
#pragma once

#include "backends/docker/engine.h"
#include "formats/tar.h"

namespace stockade::docker {

// An entry of HostConfig.Mounts, for a volume that is made empty if it is missing.
Json volume_at(const std::string& volume, std::string_view target, bool read_only, bool labelled = true);

// The engine writes to a volume only through a container. So one is made with these mounts, and never
// started; `image` is any that the engine has. The files are unpacked at the first mount.
Result<void> fill_volumes(const Engine& engine, const std::string& image, const json::array& mounts,
                          std::span<const TarEntry> files);

// With its anonymous volumes. One that is gone already is no error.
Result<void> remove_container(const Engine& engine, const std::string& container);

}  // namespace stockade::docker
