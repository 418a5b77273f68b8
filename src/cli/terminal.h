// Talking to the person at the terminal.
#pragma once

#include <string_view>

#include "base/error.h"

namespace stockade {

// The exit codes of every command but `run`.
constexpr int exit_program_failed = 1;
constexpr int exit_bad_request = 2;
constexpr int exit_infrastructure = 3;

void print(std::string_view text);

// One line on standard error, whatever bytes `text` holds.
void complain(std::string_view text);

// Complains, and returns the exit code.
int refuse(const Error& error);

}  // namespace stockade
