#include "sandbox/warden/setup.h"

#include <sched.h>

#include "base/poll.h"
#include "sandbox/warden/interception.h"

#include <boost/pfr/core.hpp>

namespace stockade {

std::vector<int> descriptors_of(const WardenSetup& post) {
  std::vector<int> all;
  const auto add = [&]<class Field>(const Field& field) {
    if constexpr (std::is_same_v<Field, Fd>) {
      all.push_back(field.get());
    } else {
      for (const Fd& each : field) all.push_back(each.get());
    }
  };
  if (post.interception != nullptr) all.push_back(post.interception->listener());
  add(post.scratch);
  boost::pfr::for_each_field(post.counters, add);
  boost::pfr::for_each_field(post.join, add);
  return all;
}

Result<void> join_network(const JoinFds& join) {
  if (!join.network_made) return {};
  Poll made;
  made.watch(join.network_made.get());
  TRY(made.wait());
  TRY(sys(setns(join.launcher.get(), CLONE_NEWNET), "enter the box's network namespace"));
  return {};
}

}  // namespace stockade
