#include "runner/box_pool.h"

#include "base/path.h"
#include "languages/sources.h"

namespace stockade {

// Here and below, boxes end after the lock is let go, since that takes milliseconds.
void BoxPool::GiveBack::operator()(Box* box) const {
  std::unique_ptr<Box> ending(box);
  if (pool == nullptr || !box->can_change_tenant()) return;
  const std::scoped_lock lock(pool->mutex_);
  pool->idle_.push_front({kind, std::move(ending)});
  if (pool->idle_.size() <= pool->most_idle_) return;
  ending = std::move(pool->idle_.back().box);
  pool->idle_.pop_back();
}

std::unique_ptr<Box> BoxPool::take_idle(const std::string& kind) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(idle_, kind, &Idle::kind);
  if (found == idle_.end()) return nullptr;
  std::unique_ptr<Box> box = std::move(found->box);
  idle_.erase(found);
  return box;
}

BoxPool::Lease BoxPool::take(BoxPool* pool, std::string kind,
                             const std::function<std::unique_ptr<Box>()>& open) {
  std::unique_ptr<Box> box = pool != nullptr ? pool->take_idle(kind) : nullptr;
  if (!box || !box->can_change_tenant()) box = open();
  return {box.release(), {pool, std::move(kind)}};
}

void BoxPool::close_those_idle_for(Duration time) {
  std::list<Idle> ending;
  const std::scoped_lock lock(mutex_);
  const auto is_old = [&](const Idle& idle) { return Clock::now() - idle.since >= time; };
  ending.splice(ending.end(), idle_, std::ranges::find_if(idle_, is_old), idle_.end());
}

Result<BoxPool::Lease> lease_for(const Context& context, const Language& language, const Limits& limits,
                                 const std::vector<File>& harness) {
  Policy policy = TRY(with_toolchain(context.policy, language, limits));
  (harness.empty() ? policy.workspace : policy.inputs) = program_folder;
  if (context.warm) policy.warm = warm_python(language, limits);
  Words kind = environment_for(policy, limits);
  kind.push_back(language.name);
  for (const File& file : harness) {
    kind.push_back(file.name);
    if (policy.warm && !file.executable) policy.warm->modules.push_back(path_from(program_folder, file.name));
  }
  return BoxPool::take(context.pool, join(kind, "\n"), [&] {
    return std::make_unique<Box>(*context.backend, std::move(policy),
                                 harness.empty() ? nullptr : archive_of(harness));
  });
}

}  // namespace stockade
