#include "launcher/sideline.h"

#include <sched.h>

#include "base/units.h"

namespace stockade {

Sideline::Sideline(std::function<Result<void>()> work) : work_(std::move(work)) {
  const auto run = [](void* self) -> void* {
    auto* sideline = static_cast<Sideline*>(self);
    sideline->result_ = sideline->work_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // Left to itself, the scheduler queues so short a task behind its parent.
  cpu_set_t others{};
  sched_getaffinity(0, sizeof others, &others);
  CPU_CLR(static_cast<size_t>(sched_getcpu()), &others);
  if (CPU_COUNT(&others) > 0) pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  // The default follows the stack limit, which may be more than the host will commit.
  pthread_attr_setstacksize(&attributes, 1_MiB);

  pthread_t thread{};
  if (const int error = pthread_create(&thread, &attributes, run, this)) {
    result_ = Failure(system_error(error, "start a thread"));
  } else {
    thread_ = thread;
  }
  pthread_attr_destroy(&attributes);
}

Result<void> Sideline::join() {
  if (const auto thread = std::exchange(thread_, std::nullopt)) pthread_join(*thread, nullptr);
  return result_;
}

}  // namespace stockade
