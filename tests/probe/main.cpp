#include <unistd.h>

#include "base/file.h"
#include "probe/probe.h"

namespace stockade::probe {

bool say(std::string_view line) { return write_all(STDOUT_FILENO, str("{}\n", line)).has_value(); }

}  // namespace stockade::probe

int main(int argc, char** argv) {
  using namespace stockade::probe;
  constexpr unsigned longest_life = 300;
  alarm(longest_life);

  Steps steps = resource_steps();
  steps.merge(stream_steps());
  steps.merge(escape_steps());
  for (int i = 1; i < argc; ++i) {
    const auto step = steps.at(argv[i]);
    Arguments arguments;
    while (++i < argc && std::string_view(argv[i]) != "+") arguments.words.emplace_back(argv[i]);
    if (!step(arguments)) return 1;
  }
  return 0;
}
