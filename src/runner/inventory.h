// Which languages are installed, as docs/languages.md has it in JSON.
#pragma once

#include <boost/json/object.hpp>

#include "languages/language.h"
#include "runner/context.h"

namespace stockade {

// Asks the toolchain for its version, in a box. That it is missing is no failure.
Result<boost::json::object> inventory_entry(const Context& context, const Language& language);

}  // namespace stockade
