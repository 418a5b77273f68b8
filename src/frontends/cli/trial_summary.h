// A trial's report, for a person.
#pragma once

#include <boost/json/value.hpp>

#include "frontends/cli/progress.h"

namespace stockade {

void print_summary(Progress& progress, const boost::json::value& report);

// On standard error: why there is no score, if there is none.
void print_report_error(const boost::json::value& report);

}  // namespace stockade
