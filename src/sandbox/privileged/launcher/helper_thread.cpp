#include "sandbox/privileged/launcher/helper_thread.h"

#include <sched.h>

#include "base/process.h"
#include "base/units.h"

namespace stockade::sandbox {
namespace {

cpu_set_t other_processors() {
  cpu_set_t others = allowed_processors();
  CPU_CLR(static_cast<size_t>(sched_getcpu()), &others);
  return others;
}

}  // namespace

void move_to_other_cpu() {
  const cpu_set_t allowed = allowed_processors();
  const cpu_set_t others = other_processors();
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

HelperThread::HelperThread(std::function<Result<void>()> work) : work_(std::move(work)) {
  const auto run = [](void* self) -> void* {
    auto* helper = static_cast<HelperThread*>(self);
    helper->result_ = helper->work_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  const cpu_set_t others = other_processors();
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

Result<void> HelperThread::join() {
  if (const auto thread = std::exchange(thread_, std::nullopt)) pthread_join(*thread, nullptr);
  return result_;
}

}  // namespace stockade::sandbox
