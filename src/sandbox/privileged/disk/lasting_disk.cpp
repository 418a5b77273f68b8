#include "sandbox/privileged/disk/lasting_disk.h"

namespace stockade::sandbox {

Result<bool> LastingDisk::is_far_over_limit(int proc) {
  constexpr Bytes for_cleaning_up = 1_MiB;
  constexpr Bytes most_further_growth = 1_GiB;
  const Bytes used = usage_.poll(proc, allowed_).used;
  if (used <= limit_) first_excess_.reset();
  // What was written while the processes were dying belongs to the same excess.
  const bool has_grown = used > allowed_ && !was_stopped_;
  if (used > allowed_ || used + for_cleaning_up < allowed_)
    allowed_ = used <= limit_ ? limit_ : used + for_cleaning_up;
  was_stopped_ = has_grown;
  if (used > limit_ && !first_excess_) first_excess_ = used;
  if (first_excess_ && used > *first_excess_ + most_further_growth)
    return invalid("the box went on writing past its disk limit of {}, and was ended", format_size(limit_));
  return has_grown;
}

}  // namespace stockade::sandbox
