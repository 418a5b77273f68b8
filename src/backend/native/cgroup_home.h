// The cgroups beneath which this process may make boxes, and why it cannot where it cannot.
#pragma once

#include <map>

#include "backend/native/delegation.h"
#include "protocol/plan.h"

namespace stockade {

class CgroupHome {
 public:
  // Beneath `root` if one is given, and otherwise beneath the groups that this process is in.
  explicit CgroupHome(const std::string& root);

  // Fails if a limit that is not waived has no controller.
  Result<std::vector<Hierarchy>> hierarchies(const std::vector<Limit>& waived) const;

 private:
  void use_unified(const CgroupMount& mount, const std::string& root, const std::vector<CgroupMount>& all);
  void use_v1(const CgroupMount& mount, const std::string& root);
  void adopt(Hierarchy hierarchy);

  std::vector<Hierarchy> hierarchies_;
  std::map<Limit, Error> missing_;
  std::optional<Delegation> delegation_;
};

}  // namespace stockade
