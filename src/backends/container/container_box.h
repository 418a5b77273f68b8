// The owner's hold on a box in a container. The container is made for the first run, and replaced when a run
// needs other limits around it, or when the last one left it unfit.
#pragma once

#include "backends/container/platform.h"
#include "box/backend.h"
#include "box/spool.h"

namespace stockade {

class ContainerBox : public BoxHandle {
 public:
  // The platform and the settings must outlive it.
  ContainerBox(const Platform& platform, const ContainerSettings& settings, BoxSpec spec)
      : platform_(&platform), settings_(&settings), spec_(std::move(spec)) {}

  // Each container of the box gets them.
  Result<void> keep_inputs(Source& inputs);

  Result<std::shared_ptr<Link>> connect(const Limits& limits) override;
  Evidence abandon() override;
  Result<void> close() override;

 private:
  Result<ContainerPlan> plan_for(const Limits& limits) const;
  Result<void> replace(const Limits& limits);
  Result<void> greet(const ContainerPlan& plan);
  bool warden_is_ready();

  const Platform* platform_;
  const ContainerSettings* settings_;
  BoxSpec spec_;
  std::optional<Spool> inputs_;

  std::unique_ptr<Container> container_;
  std::shared_ptr<Link> link_;
  std::optional<Limits> made_for_;  // of the last container that served
};

}  // namespace stockade
