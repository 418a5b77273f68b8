#include "cli/terminal.h"

#include <unistd.h>

#include "base/file.h"

namespace stockade {

void print(std::string_view text) { best_effort(write_all(STDOUT_FILENO, text)); }

void complain(std::string_view text) {
  best_effort(write_all(STDERR_FILENO, str("stockade: {}\n", printable(text))));
}

int refuse(const Error& error) {
  complain(error.describe());
  return error.blame() == Blame::request ? exit_bad_request : exit_infrastructure;
}

}  // namespace stockade
