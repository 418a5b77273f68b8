// What a backend supplies: a stream to a warden, and what its platform knows when that stream is lost.
#pragma once

#include <memory>

#include "policy/evidence.h"
#include "policy/policy.h"
#include "protocol/endpoint.h"
#include "protocol/link.h"

namespace stockade {

// The place of one box on a backend. Destroying it leaves nothing of the box.
class BoxHandle {
 public:
  virtual ~BoxHandle() = default;

  // To a warden that is waiting for Start, with these limits in force around it.
  virtual Result<std::shared_ptr<Link>> connect(const Limits& limits) = 0;

  // Whether descriptors sent on that link arrive.
  virtual bool passes_descriptors() const = 0;

  // Whether it is sound, and so wholly renewed for each run that the next may be a stranger's.
  virtual bool can_change_tenant() const { return false; }

  // For a policy that asks for a warm Python: empty if it got one.
  virtual std::string why_cold() const { return "only the native backend keeps it warm"; }

  // Ends the warden by force, if it is still there, and tells what the platform saw of a run with no Report.
  virtual Evidence abandon() = 0;

  // Like destroying it, but tells what could not be put back.
  virtual Result<void> close() = 0;

  // For an owner about to exit: like `close`, but need not wait for clean-up that cannot concern it.
  virtual Result<void> leave() { return close(); }
};

inline Failure labels_unknown(std::string_view backend) {
  return Failure({ErrorKind::unsupported,
                  str("require_label: the {} backend cannot read an image's labels", backend),
                  "Use --backend docker, or check the image elsewhere and name it by its digest."});
}

// May be shared between threads.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::string_view name() const = 0;

  // For a box whose programs are all its own inputs. Empty if the backend needs none.
  virtual Result<std::string> any_image() const { return std::string(); }

  // Whether a box can have a loopback that is certain to lead nowhere else.
  virtual bool has_private_loopback() const { return true; }

  // Whether a program can be given a descriptor of the owner's.
  virtual bool passes_descriptors() const { return false; }

  // `inputs` is an archive that is always ready, or null.
  virtual Result<std::unique_ptr<BoxHandle>> open(const Policy& policy, Source* inputs) const = 0;
};

}  // namespace stockade
