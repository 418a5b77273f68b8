// What judge, verify and languages have in common.
#pragma once

#include "cli/flags.h"
#include "cli/interruption.h"
#include "cli/progress.h"
#include "judge/judge.h"

namespace stockade {

constexpr OptionSpec jobs_flag{"jobs", "N", "cases to run at once (1)"};

struct Judging {
  Interruption interruption;
  std::unique_ptr<Backend> backend;
  Catalog catalog;
  Context context;
  JudgeOptions options;
};

// The options show their steps on `progress`.
Result<Judging> prepare_judging(const Flags& flags, Progress& progress);

std::string judging_help(std::string_view usage, std::span<const OptionSpec> own_flags);

}  // namespace stockade
