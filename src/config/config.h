// What only an operator may set. None of it is needed to start.
#pragma once

#include "backend/native/native.h"
#include "config/document.h"
#include "policy/limits.h"

namespace stockade {

struct Config {
  NativeSettings native;
  std::vector<Limit> waived;
  StatedLimits ceilings;     // for requests that are not the operator's own
  std::string cache_folder;  // none, if empty

  // The [languages] table, which only the commands that need it read, and the file that it is from.
  Document languages;
  std::string path;
};

// From `path`, or else from /etc/stockade/config.toml if there is one.
Result<Config> load_config(const std::optional<std::string>& path);

// The backend of that name, set up as the operator has it.
Result<std::unique_ptr<Backend>> make_backend(std::string_view name, const Config& config);

}  // namespace stockade
