// Boxes that wait between jobs, so that a job pays only for what must be new. Any thread may use it.
#pragma once

#include <list>
#include <mutex>

#include "box/box.h"
#include "runner/context.h"
#include "languages/language.h"

namespace stockade {

class BoxPool {
 public:
  // Gives the box back, if it can serve a stranger, and otherwise ends it.
  struct GiveBack {
    BoxPool* pool = nullptr;
    std::string kind;
    void operator()(Box* box) const;
  };
  using Lease = std::unique_ptr<Box, GiveBack>;

  explicit BoxPool(size_t most_idle) : most_idle_(most_idle) {}

  // Boxes of one `kind` must have the same policy and inputs. With no pool, each is new.
  static Lease take(BoxPool* pool, std::string kind, const std::function<std::unique_ptr<Box>()>& open);

  void close_those_idle_for(Duration time);

 private:
  struct Idle {
    std::string kind;
    std::unique_ptr<Box> box;
    Clock::time_point since = Clock::now();
  };

  std::unique_ptr<Box> take_idle(const std::string& kind);

  size_t most_idle_;
  std::mutex mutex_;
  std::list<Idle> idle_;  // the latest first
};

// A box with the language's toolchain, and at `program_folder` either these files of our own or, with none,
// its workspace.
Result<BoxPool::Lease> lease_for(const Context& context, const Language& language, const Limits& limits,
                                 const std::vector<File>& harness = {});

}  // namespace stockade
