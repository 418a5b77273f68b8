// The one place where evidence becomes blame. docs/outcome.md states the same rules in words.
#pragma once

#include "policy/evidence.h"
#include "policy/outcome.h"

namespace stockade {

Outcome classify(const Evidence& evidence, const Limits& limits);

}  // namespace stockade
