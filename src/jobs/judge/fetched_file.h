// One of the files that a program left, out of the archive in which its box sent them.
#pragma once

#include <functional>

#include "box/spool.h"

namespace stockade::judge {

// Appends it to `content`. False if no name is the wanted one.
Result<bool> extract_file(const Spool& archive, const std::function<bool(const std::string& name)>& is_wanted,
                          Spool& content);

}  // namespace stockade::judge
