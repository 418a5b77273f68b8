#include "backends/container/container_backend.h"

#include <atomic>

#include "backends/container/container_box.h"

namespace stockade {
namespace {

class ContainerBackend : public Backend {
 public:
  ContainerBackend(std::unique_ptr<Platform> platform, ContainerSettings settings)
      : platform_(std::move(platform)), settings_(std::move(settings)) {}

  std::string_view name() const override { return platform_->name(); }
  Capabilities capabilities() const override { return platform_->capabilities(); }
  Result<System> any_system() const override { return System(Image{TRY(platform_->any_image())}); }

  Result<std::unique_ptr<BoxHandle>> open(const BoxSpec& spec, Source* inputs) const override {
    if (spec.root.image() == nullptr) {
      return Failure({ErrorKind::invalid_request, str("image: the {} backend needs one", name()),
                      "Name it with --image."});
    }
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
