// One Pod, from its creation to its deletion.
#pragma once

#include "backends/kubernetes/cluster.h"
#include "backends/kubernetes/kubernetes.h"

namespace stockade::kubernetes {

class Pod : public Container, Immovable {
 public:
  // Both must outlive it.
  Pod(const Cluster& cluster, const Settings& settings);
  ~Pod() override { best_effort(Pod::remove()); }

  Result<void> start(const BoxSpec& spec, const ContainerPlan& plan);

  Fd take_stream() override { return tunnel_->take_socket(); }
  Evidence explain_end() override;
  Result<void> remove() override;
  bool has_time_for(const Limits& limits) const override;

 private:
  // Shows `is_enough` each state after the last one seen, for a few seconds or until it returns true.
  Result<bool> follow(const std::function<bool(const Json& pod)>& is_enough);
  Result<void> await_running();
  std::string last_warning() const;

  const Cluster* cluster_;
  const Settings* settings_;
  std::string name_;
  Json seen_;
  bool may_exist_ = false;
  Clock::time_point deadline_;
  std::string errors_;  // the tunnel's thread's, while there is one
  std::unique_ptr<http::Tunnel> tunnel_;
};

// At once. One that is gone already is no error.
Result<void> delete_pod(const Cluster& cluster, const std::string& name);

}  // namespace stockade::kubernetes
