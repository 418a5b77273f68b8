// Getting a cgroup v2 group whose children can have controllers.
//
// A group that holds processes cannot give controllers to its children. So a process that is alone in its
// group moves into a leaf below it. One that is not alone first asks systemd for a scope of its own. No
// other process is ever moved.
#pragma once

#include "backends/native/cgroup_mounts.h"
#include "base/result.h"

namespace stockade::native {

// Whether groups can be made in a cgroup folder of either version. A remedy here has no full stop.
Result<void> check_writable(const std::string& folder);

class Delegation : Immovable {
 public:
  // `given` means that the operator named the folder, and no other will do.
  Delegation(const CgroupMount& mount, std::string folder, bool given,
             const std::vector<std::string_view>& wanted);
  ~Delegation();

  const std::string& folder() const { return folder_; }
  bool is_in_leaf() const { return in_leaf_; }

  // Whether a box beneath the folder gets `controller`; with none, whether it can be there at all.
  Result<void> check(std::string_view controller) const;

 private:
  Result<void> check_entry() const;
  Result<void> enable(const std::vector<std::string_view>& wanted);
  Result<void> move_to_leaf();

  std::string folder_;
  std::string own_folder_;
  std::optional<Error> obstacle_;
  bool in_leaf_ = false;
};

bool systemd_is_running();

// Has systemd move this process to a new, delegated scope, and returns that group's name. Root asks the
// system's manager, and anyone else their own.
Result<std::string> enter_own_scope();

bool is_own_scope(std::string_view folder);

}  // namespace stockade::native
