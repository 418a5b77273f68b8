#include "backends/container/platform.h"

#include <atomic>
#include <set>

#include "backends/container/container_box.h"
#include "base/path.h"

namespace stockade {

Words ways_to_inputs(const BoxSpec& spec, const std::string& scratch_folder) {
  std::set<std::string> ways;
  for (std::string place : spec.root.more_inputs) {
    for (; is_within(place, scratch_folder) && place != scratch_folder; place = parent_of(place))
      ways.insert(place.substr(scratch_folder.size()));
  }
  return {ways.begin(), ways.end()};
}

namespace {

class ContainerBackend : public Backend {
 public:
  ContainerBackend(std::unique_ptr<Platform> platform, ContainerSettings settings)
      : platform_(std::move(platform)), settings_(std::move(settings)) {}

  std::string_view name() const override { return platform_->name(); }
  Capabilities capabilities() const override { return platform_->capabilities(); }
  Result<System> any_system() const override { return System(Image{TRY(platform_->any_image())}); }

  Result<std::unique_ptr<BoxHandle>> open(const BoxSpec& spec, Source* inputs) const override {
    if (spec.root.image() == nullptr)
      return invalid("image: the {} backend needs one", name()).advise("Name it with --image.");
    TRY(platform_->admit(spec));
    auto handle = std::make_unique<ContainerBox>(*platform_, settings_, spec);
    if (inputs != nullptr) TRY(handle->keep_inputs(*inputs));
    sweep_now_and_then();
    return std::unique_ptr<BoxHandle>(std::move(handle));
  }

 private:
  void sweep_now_and_then() const {
    auto due = next_sweep_.load();
    if (Clock::now() >= due && next_sweep_.compare_exchange_strong(due, Clock::now() + 1min))
      platform_->sweep();
  }

  std::unique_ptr<Platform> platform_;
  ContainerSettings settings_;
  mutable std::atomic<Clock::time_point> next_sweep_{Clock::time_point::min()};
};

}  // namespace

std::unique_ptr<Backend> make_container_backend(std::unique_ptr<Platform> platform,
                                                ContainerSettings settings) {
  return std::make_unique<ContainerBackend>(std::move(platform), std::move(settings));
}

}  // namespace stockade
