// A trial's report, for a person.
#pragma once

#include "formats/json.h"
#include "frontends/cli/progress.h"

namespace stockade::cli {

void print_summary(Progress& progress, const Json& report);

// On standard error: why there is no score, if there is none.
void print_report_error(const Json& report);

}  // namespace stockade::cli
