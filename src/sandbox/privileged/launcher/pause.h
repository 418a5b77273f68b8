// Holds a box's processes still, so that a snapshot has its files as they were at one moment.
#pragma once

#include <functional>

#include "base/result.h"

namespace stockade::sandbox {

// Does `work` while every thread that `list_threads` gives is stopped. `proc` is the host's /proc.
Result<void> while_paused(int proc, const std::function<Words()>& list_threads,
                          const std::function<void()>& work);

}  // namespace stockade::sandbox
