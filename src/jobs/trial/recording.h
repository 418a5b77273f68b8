// A program's output in a file of the host.
#pragma once

#include "protocol/endpoint.h"

namespace stockade {

// Appends to the file. `also` gets the same bytes and sets the pace, until it closes or fails: a terminal
// that has gone away is no reason to lose an hour's work.
Result<std::unique_ptr<Sink>> recording(const std::string& path, std::unique_ptr<Sink> also = nullptr);

}  // namespace stockade
