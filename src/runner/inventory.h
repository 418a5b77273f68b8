// Which languages work on this host.
#pragma once

#include "runner/toolchain.h"

namespace stockade {

// Checks a few languages at once, and gives each one's `inventory_entry` to `visit` in their order.
Result<void> for_each_inventory_entry(const Context& context, std::span<const Language> languages,
                                      Duration longest_life,
                                      const std::function<void(const Language&, json::object)>& visit);

}  // namespace stockade
