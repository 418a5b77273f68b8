#include "frontends/cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "formats/encoding.h"
#include "frontends/cli/terminal.h"

namespace stockade::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

bool is_ansi_terminal(int fd) { return isatty(fd) == 1 && own_variable("TERM") != "dumb"; }

}  // namespace

Progress::Progress()
    : live_(is_ansi_terminal(STDERR_FILENO)),
      colours_(is_ansi_terminal(STDOUT_FILENO) && own_variable("NO_COLOR").empty()) {}

void Progress::show(std::string_view doing) {
  if (!live_) return;
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  const size_t width = size.ws_col > 8 ? size.ws_col - 4U : 76;  // a line that wraps cannot be erased
  best_effort(
      write_all(STDERR_FILENO, str("{}{}...", erase_line, valid_utf8(printable(doing).substr(0, width)))));
  showing_ = true;
}

void Progress::clear() {
  if (std::exchange(showing_, false)) best_effort(write_all(STDERR_FILENO, erase_line));
}

void Progress::print_line(std::string_view line) {
  clear();
  print(str("{}\n", line.substr(0, line.find_last_not_of(' ') + 1)));
}

std::string Progress::coloured(Colour colour, std::string_view text) const {
  return colours_ ? str("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text) : std::string(text);
}

std::string quoted_lines(std::string_view text, size_t most, Keep keep) {
  constexpr size_t widest = 300;
  const std::vector<std::string_view> all = split(text, '\n');
  const size_t count = std::min(most, all.size());
  Words lines;
  for (const std::string_view line :
       keep == Keep::first ? std::span(all).first(count) : std::span(all).last(count)) {
    std::string spaced;
    for (const char byte : line.substr(0, widest)) spaced += byte == '\t' ? "    " : std::string(1, byte);
    lines.push_back(str("    {}{}", printable(spaced), line.size() > widest ? "..." : ""));
  }
  if (count < all.size())
    lines.insert(keep == Keep::first ? lines.end() : lines.begin(),
                 str("    ({} more lines)", all.size() - count));
  return join(lines, "\n");
}

}  // namespace stockade::cli
