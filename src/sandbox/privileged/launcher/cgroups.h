// A box's cgroups, on v1, v2 or a mixture.
//
// The box has one group in each hierarchy. It holds the CPU quota and the CPU counters, which can be read as
// differences. The memory and pids controllers keep peaks and counts that cannot all be reset, so where they
// are, each warden gets a new group beneath the box's. Commands that may overlap get one in every hierarchy.
#pragma once

#include "base/locked_folder.h"
#include "sandbox/privileged/launcher/cgroup_version.h"

namespace stockade::sandbox {

// What one command has to itself. It can be made before the command's limits are known.
struct CommandCgroups {
  std::string name;
  std::vector<OwnedFolder> made;
  std::vector<int> groups;  // where the program goes, for each hierarchy
  CgroupFds files;
};

class Cgroups {
 public:
  Result<void> make(const NativePlan& plan);

  // Removes what dead launchers left beside them.
  void sweep() const;

  Result<CommandCgroups> make_for_command() const;
  Result<void> limit_box(const Limits& limits) const;
  Result<void> limit_command(const CommandCgroups& command, const Limits& limits) const;

  // Where commands share the box: a text that changes whenever its processes run, and is empty if it has
  // none.
  std::string activity() const;

  // The IDs of the threads of all its commands.
  Words threads() const;

  // The destructor does this too, and waits a little for groups that are busy.
  void try_remove();

 private:
  struct BoxGroup {
    Hierarchy uses;
    Fd parent;
    OwnedFolder folder;
    std::unique_ptr<CgroupVersion> version;
  };

  Result<void> add(const Hierarchy& hierarchy);

  std::vector<BoxGroup> groups_;
  const NativePlan* plan_ = nullptr;
  bool must_count_swap_ = true;
};

}  // namespace stockade::sandbox
