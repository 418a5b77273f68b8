// The volume that brings the warden into any image. It is named by the warden's hash, and is uploaded once.
#pragma once

#include "backends/docker/engine.h"

namespace stockade {

class ToolsVolume {
 public:
  static Result<ToolsVolume> of(const std::string& warden_path);

  const std::string& name() const { return name_; }

  // `image` is any that the engine has. Safe beside other uploads, and beside containers that use the volume.
  Result<void> upload(const Engine& engine, const std::string& image) const;

 private:
  std::string name_;
  std::string warden_;
};

}  // namespace stockade
