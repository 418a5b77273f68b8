// What a Pod's status proves.
#pragma once

#include "backends/container/api_errors.h"
#include "policy/evidence.h"

namespace stockade::kubernetes {

// Whether both the box and the relay's container run.
bool is_running(const Json& pod);

// Why the scheduler has found no node for it, if that is so.
std::optional<std::string> why_unscheduled(const Json& pod);

// Why it will never run, if that is clear. Many such Pods would stay Pending for ever.
std::optional<Error> why_it_cannot_start(const Json& pod);

// What ended a Pod that ran, once that is clear.
std::optional<Evidence> what_ended(const Json& pod);

Error pod_removed();

}  // namespace stockade::kubernetes
