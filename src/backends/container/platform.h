// What an engine or a cluster supplies. All else about a box in a container is the same on both.
#pragma once

#include <memory>

#include "base/fd.h"
#include "box/backend.h"
#include "policy/evidence.h"
#include "protocol/container_plan.h"
#include "protocol/native_plan.h"

namespace stockade {

struct ContainerSettings {
  // Each box draws its user ID from here. Owners on several machines cannot lease, so the range is wide.
  IdRange ids{.first = 0x7100'0000, .count = 0x0E00'0000};
  std::string runtime;
  std::string state_folder = "/var/tmp";
  int cancel_fd = -1;  // ends the wait for a container to start
};

// Without this a warden could not stand in for a server's port 443.
constexpr std::string_view first_open_port = "net.ipv4.ip_unprivileged_port_start";

// The folders on the way from a scratch folder to the inputs that are mounted in it, parents first. A runtime
// would make them as root, and the program could not write there.
Words ways_to_inputs(const BoxSpec& spec, const std::string& scratch_folder);

// Destroying it removes it.
class Container {
 public:
  virtual ~Container() = default;

  // A non-blocking socket to the warden.
  virtual Fd take_stream() = 0;

  // What the platform knows about a stream that has ended.
  virtual Evidence explain_end() = 0;

  virtual Result<void> remove() = 0;

  // Whether the platform will let it live for a run with these limits.
  virtual bool has_time_for(const Limits& /*limits*/) const { return true; }
};

// May be shared between threads.
class Platform {
 public:
  virtual ~Platform() = default;

  virtual std::string_view name() const = 0;
  virtual Capabilities capabilities() const = 0;
  virtual Result<std::string> any_image() const = 0;

  // Refuses, by name, what it cannot do.
  virtual Result<void> admit(const BoxSpec& spec) const = 0;

  // It may change what the plan says of the container, before the warden is told.
  virtual Result<std::unique_ptr<Container>> start(const BoxSpec& spec, ContainerPlan& plan) const = 0;

  // Removes what dead owners have left.
  virtual void sweep() const = 0;
};

std::unique_ptr<Backend> make_container_backend(std::unique_ptr<Platform> platform,
                                                ContainerSettings settings);

}  // namespace stockade
