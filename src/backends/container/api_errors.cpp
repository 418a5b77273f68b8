#include "backends/container/api_errors.h"

namespace stockade {

std::string message_in(std::string_view answer) {
  const std::string message = text_of(json_in(answer), "/message");
  return std::string(trim(message.empty() ? answer : message).substr(0, 1000));
}

Error start_failure(const std::string& words) {
  using enum ErrorKind;
  constexpr auto causes = std::to_array<std::pair<std::string_view, ErrorKind>>({
      {"resource temporarily unavailable", host_out_of_pids},
      {"failed to create new os thread", host_out_of_pids},
      {"final child's pid", host_out_of_pids},  // all that runc says when its first fork is refused
      {"read init-p", host_out_of_pids},        // or its first thread
      {"cannot allocate memory", host_out_of_memory},
      {"no space left", host_out_of_disk},
      {"too many open files", host_out_of_descriptors},
      {"seccomp", seccomp_failed},
  });
  const std::string text = lowercase(words);
  const auto* cause =
      std::ranges::find_if(causes, [&](const auto& each) { return mentions(text, each.first); });
  return {cause != causes.end() ? cause->second : runtime_failed,
          str("cannot start the container: {}", words)};
}

}  // namespace stockade
