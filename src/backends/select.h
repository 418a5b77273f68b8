// From the options, the configuration and the usual variables to a backend.
#pragma once

#include "config/config.h"

namespace stockade {

// `cancel_fd` ends the wait for a container to start.
Result<std::unique_ptr<Backend>> make_backend(const Options& options, const Config& config,
                                              int cancel_fd = -1);

// Unless a network mode is stated, gives the box a loopback of its own where the backend can provide one.
void default_to_loopback(Options& options, const Backend& backend);

}  // namespace stockade
