// A bundle of skills or plugins, checked against its manifest.
#pragma once

#include "jobs/trial/task/task.h"
#include "protocol/packer.h"

namespace stockade::trial {

using Checksums = std::map<std::string, std::string>;  // the SHA-256 of each file, by its path

struct StagedBundle : Bundle {
  Checksums sums;
  Words left_out;

  // Reads the bundle again, and adds the same bytes that it verified.
  Result<void> add_to(Packer& inputs, const std::string& folder) const;

  std::string manifest_text() const;  // as sha256sum writes one
};

// Refuses a bundle that has any of the `answer_key` in it, or that differs from the manifest it came with.
// Without one, what is there now becomes its manifest.
Result<StagedBundle> stage_bundle(const Bundle& bundle, const Words& answer_key);

}  // namespace stockade::trial
