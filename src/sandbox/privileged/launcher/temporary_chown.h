// A host folder handed to a box by changing its owner, where a mount cannot map owners.
#pragma once

#include <sys/stat.h>

#include "base/fd.h"
#include "policy/box_spec.h"
#include "sandbox/privileged/program/confine.h"

namespace stockade::sandbox {

class TemporaryChown {
 public:
  // Changes nothing yet, so that the caller can first keep the record.
  static Result<TemporaryChown> draft(const std::string& path, const UserIds& box);
  static Result<TemporaryChown> from_record(std::string_view record);
  std::string record() const;

  // What the folder's owner has in it becomes the box's.
  Result<void> apply(Owner rule) const;

  // What the box has in it becomes the owner's.
  Result<void> undo() const;

 private:
  TemporaryChown() = default;

  template <class Visit>
  Result<void> for_each_entry(Visit visit) const;

  std::string path_;
  Fd top_;
  uint32_t owner_ = 0;
  uint32_t group_ = 0;
  UserIds box_;
};

}  // namespace stockade::sandbox
