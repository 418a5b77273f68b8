#include "backends/container/platform.h"

#include <set>

#include "base/path.h"

namespace stockade {

std::vector<std::string> ways_to_inputs(const BoxSpec& spec, const std::string& scratch_folder) {
  std::set<std::string> ways;
  for (std::string place : spec.root.more_inputs) {
    for (; is_within(place, scratch_folder) && place != scratch_folder; place = parent_of(place))
      ways.insert(place.substr(scratch_folder.size()));
  }
  return {ways.begin(), ways.end()};
}

}  // namespace stockade
