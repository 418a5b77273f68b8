// How a run ended, in the terms of isolate's meta file.
#pragma once

#include "frontends/isolate/request.h"
#include "policy/outcome.h"

namespace stockade::isolate {

constexpr int exit_program_failed = 1;
constexpr int exit_sandbox_failed = 2;

struct Meta {
  std::string text;
  std::string status_line;
  int exit_code = 0;
};

// `interruption` is the signal that cancelled the run, if one did.
Meta describe_run(const Outcome& outcome, const CommandLine& request, int interruption);

Meta describe_fault(const Error& error);

}  // namespace stockade::isolate
