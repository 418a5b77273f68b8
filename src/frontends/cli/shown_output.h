// An agent's output on one of our own streams.
#pragma once

#include "protocol/endpoint.h"

namespace stockade {

// A terminal gets control characters as text. Anything else gets the bytes as they are.
Result<std::unique_ptr<Sink>> shown_on(int fd);

}  // namespace stockade
