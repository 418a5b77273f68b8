// Sources, compiled once, and ready to run in any number of boxes.
#pragma once

#include "box/box.h"
#include "box/spool.h"
#include "runner/context.h"
#include "languages/sources.h"

namespace stockade {

class CompiledProgram {
 public:
  CompiledProgram(Sources sources, std::unique_ptr<Spool> archive)
      : sources_(std::move(sources)), archive_(std::move(archive)) {}

  const Sources& sources() const { return sources_; }

  // A box with the program in it, read-only, and its runtime set for `limits`.
  Result<std::unique_ptr<Box>> open_box(const Backend& backend, Policy policy, const Limits& limits) const;

  Words command(const Limits& limits, const Words& arguments) const;

  // A command that would not start is the program's fault if it is the program's own file, and otherwise
  // the toolchain's. Errors get the lines of the user's own source.
  Result<Outcome> review(Outcome outcome) const;

 private:
  Sources sources_;
  std::unique_ptr<Spool> archive_;
};

struct Compilation {
  std::optional<Outcome> outcome;          // unless the language has nothing to do
  std::optional<CompiledProgram> program;  // unless it failed
};

Result<Compilation> without_compiling(const Context& context, Sources sources);

// A failure of the compiler is the sources' fault only if the language's own sample still compiles.
Result<Compilation> compile(const Context& context, Sources sources, const StatedLimits& limits = {});

}  // namespace stockade
