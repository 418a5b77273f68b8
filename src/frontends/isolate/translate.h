// A request in isolate's terms, put in Stockade's.
#pragma once

#include "frontends/isolate/box_folder.h"
#include "runner/run.h"

namespace stockade::isolate {

Result<RunSpec> translate(const CommandLine& request, const Settings& settings, const BoxFolder& folder);

}  // namespace stockade::isolate
