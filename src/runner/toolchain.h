// Runs a language's own commands, each in a box that sees nothing but the files that it is given.
#pragma once

#include "box/box.h"
#include "runner/context.h"
#include "languages/sources.h"

namespace stockade {

// `stated`, then the profile's, then what suits most compilers.
Limits compile_limits(const Language& language, const StatedLimits& stated = {});

struct Errand {
  Words command;  // with its blanks
  const Sources* sources = nullptr;
  Limits limits;
  std::vector<Mount> mounts;
  std::unique_ptr<Sink> product;  // for an archive of the folder afterwards
};

// Fails unless the command ran, to whatever end.
Result<Outcome> run_tool(const Context& context, Errand errand);

// The first line that the toolchain prints about itself.
Result<std::string> version_of(const Context& context, const Language& language);

}  // namespace stockade
