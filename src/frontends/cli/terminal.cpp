#include "frontends/cli/terminal.h"

#include <unistd.h>

#include <set>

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

void print_step(const Step& step) {
  print_error(str("{:9.3f} ms  {}", in_seconds(step.time) * 1000, step.name));
}

void print_denials(const NetworkLog& network) {
  constexpr size_t most_lines = 10;
  std::set<std::string> said;
  for (const ConnectionRecord& record : network.records()) {
    if (!record.error.empty() && said.size() < most_lines && said.insert(record.error).second)
      print_error(str("{}: {}", record.allowed() ? "unreachable" : "denied", record.error));
  }
}

int refuse(const Error& error) {
  print_error(error.describe());
  return exit_code_for(error.blame());
}

}  // namespace stockade::cli
