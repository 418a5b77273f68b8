// Talking to the person at the terminal.
#pragma once

#include "protocol/endpoint.h"

namespace stockade::cli {

// The exit codes of every command but `run`.
constexpr int exit_program_failed = 1;
constexpr int exit_bad_request = 2;
constexpr int exit_infrastructure = 3;

int exit_code_for(Blame blame);

void print(std::string_view text);
int print_and_succeed(std::string_view text);

// One line on standard error, whatever bytes `text` holds.
void print_error(std::string_view text);

// Prints the error, and returns the exit code.
int refuse(const Error& error);

// A sink that writes to `fd`. On a terminal, it shows control characters as text.
Result<std::unique_ptr<Sink>> shown_on(int fd);

}  // namespace stockade::cli
