// The cgroups beneath which this process may make boxes, and why it cannot where it cannot.
#pragma once

#include <map>

#include "backends/native/delegation.h"
#include "protocol/native_plan.h"

namespace stockade::native {

class CgroupParents {
 public:
  // Beneath `root` if one is given, and otherwise beneath the groups that this process is in.
  explicit CgroupParents(const std::string& root);

  // Fails if a limit that is not waived has no controller.
  Result<std::vector<Hierarchy>> hierarchies(const std::vector<Limit>& waived) const;

  // Whether the constructor may move this process to another cgroup. If so, call it before starting children.
  static bool may_move_us();

  // Whether the destructor needs every box and launcher to be gone.
  bool must_outlive_boxes() const { return delegation_ && delegation_->is_in_leaf(); }

 private:
  void use_unified(const CgroupMount& mount, const std::string& root, const std::vector<CgroupMount>& all);
  void use_v1(const CgroupMount& mount, const std::string& root);
  void adopt(Hierarchy hierarchy);

  std::vector<Hierarchy> hierarchies_;
  std::map<Limit, Error> missing_;
  std::optional<Delegation> delegation_;
};

}  // namespace stockade::native
