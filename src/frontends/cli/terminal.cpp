#include "frontends/cli/terminal.h"

#include <unistd.h>

#include "base/file.h"
#include "formats/encoding.h"

namespace stockade::cli {

int exit_code_for(Blame blame) {
  return std::array{0, exit_program_failed, exit_bad_request, exit_infrastructure}.at(
      static_cast<size_t>(blame));
}

void print(std::string_view text) { best_effort(write_all(STDOUT_FILENO, text)); }

int print_and_succeed(std::string_view text) {
  print(text);
  return 0;
}

void print_error(std::string_view text) {
  best_effort(write_all(STDERR_FILENO, str("stockade: {}\n", printable(text))));
}

int refuse(const Error& error) {
  print_error(error.describe());
  return exit_code_for(error.blame());
}

}  // namespace stockade::cli
