// The time limit of a package that states none.
#pragma once

#include "jobs/judge/judge.h"
#include "jobs/judge/package/package.h"

namespace stockade::judge {

enum class TimeSource : uint8_t { flag, stated, inferred, fallback };
constexpr auto names_of(TimeSource) { return names("flag", "stated", "inferred", "default"); }

// Whether an earlier measurement of the same files will do. Keeping one also keeps the limit steady.
enum class Remeasure : uint8_t { if_changed, always };

// If nothing states a limit, infers it from the slowest runnable submission that must not time out.
Result<TimeSource> choose_time_limit(Package& package, Judge& judge, const Context& context,
                                     const Catalog& catalog, const Options& options, Remeasure remeasure);

}  // namespace stockade::judge
