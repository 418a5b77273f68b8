// Remembers for a while whether a task's reference solution earns anything in this setting.
#pragma once

#include "jobs/trial/setup.h"
#include "jobs/trial/workspace/bundle.h"

namespace stockade::trial {

class ReferenceCache {
 public:
  ReferenceCache(const Context& context, const Task& task, const Setup& setup,
                 const std::vector<StagedBundle>& bundles);

  std::optional<bool> passed() const;
  void note(bool passed) const;

 private:
  const DiskCache* cache_;
  std::string key_;
};

}  // namespace stockade::trial
