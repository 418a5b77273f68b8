#include "warden/post.h"

#include <boost/pfr/core.hpp>

namespace stockade {

std::vector<int> descriptors_of(const Post& post) {
  std::vector<int> all{post.scratch.get()};
  const auto add = [&]<class Field>(const Field& field) {
    if constexpr (std::is_same_v<Field, Fd>) {
      all.push_back(field.get());
    } else {
      for (const Fd& each : field) all.push_back(each.get());
    }
  };
  boost::pfr::for_each_field(post.gauges, add);
  boost::pfr::for_each_field(post.gates, add);
  return all;
}

}  // namespace stockade
