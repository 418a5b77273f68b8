#include "backends/container/platform.h"

#include <set>

#include "backends/container/container_box.h"
#include "base/path.h"

namespace stockade {

Words parents_of_inputs(const BoxSpec& spec, const std::string& scratch_folder) {
  std::set<std::string> parents;
  for (std::string place : spec.root.more_inputs) {
    for (; is_within(place, scratch_folder) && place != scratch_folder; place = parent_of(place))
      parents.insert(place.substr(scratch_folder.size()));
  }
  return {parents.begin(), parents.end()};
}

Result<std::unique_ptr<BoxHandle>> Platform::open(const BoxSpec& spec, Source* inputs) const {
  if (spec.root.image() == nullptr)
    return invalid("image: the {} backend needs one", name()).advise("Name it with --image.");
  TRY(admit(spec));
  auto handle = std::make_unique<ContainerBox>(*this, common_, spec);
  if (inputs != nullptr) TRY(handle->keep_inputs(*inputs));
  auto due = next_sweep_.load();
  if (Clock::now() >= due && next_sweep_.compare_exchange_strong(due, Clock::now() + 1min)) sweep();
  return handle;
}

}  // namespace stockade
