// Files that would change a verdict in some judge, and that Stockade would not read. A problem that has one
// is refused, since judging it without them would give wrong results.
#pragma once

#include "jobs/judge/package/package.h"

namespace stockade {

// Another judge's settings, a misnamed file of a package, or a checker. A package that has its problem.yaml
// may keep what it was converted from.
Result<void> refuse_foreign_files(const std::string& folder, bool is_in_package);

// For a plain folder: it must not be a part of a package.
Result<void> refuse_part_of_package(const std::string& folder);

}  // namespace stockade
