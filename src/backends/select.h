// From the options, the configuration and the usual variables to a backend.
#pragma once

#include "config/config.h"

namespace stockade {

// `cancel_fd` ends the wait for a container to start.
Result<std::unique_ptr<Backend>> make_backend(const Options& options, const Config& config,
                                              int cancel_fd = -1);

// For code that is judged or tried: unless a mode is stated, it gets a loopback of its own where the backend
// can give one.
void default_to_loopback(Options& options, const Backend& backend);

}  // namespace stockade
