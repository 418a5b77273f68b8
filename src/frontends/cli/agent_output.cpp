// An agent's output on one of our own streams.
#include "frontends/cli/terminal.h"

#include <unistd.h>

#include <bit>

#include "base/file.h"
#include "formats/encoding.h"

namespace stockade::cli {
namespace {

// How many bytes at the end may be the start of a character whose rest has not come.
size_t unfinished_character(std::string_view bytes) {
  for (size_t back = 1; back <= std::min<size_t>(3, bytes.size()); ++back) {
    const int ones = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - back]));
    if (ones != 1) return std::cmp_greater(ones, back) ? back : 0;
  }
  return 0;
}

class TerminalSink : public Sink {
 public:
  explicit TerminalSink(int fd) : fd_(fd) {}

  Result<Moved> write(std::string_view bytes) override {
    held_ += bytes;
    TRY(show(held_.size() - unfinished_character(held_)));
    return Moved{bytes.size()};
  }

  Result<void> finish() override { return show(held_.size()); }

 private:
  Result<void> show(size_t size) {
    std::string text;
    for (std::string_view rest = std::string_view(held_).substr(0, size); !rest.empty();) {
      const size_t end = std::min(rest.find_first_of("\n\t\r"), rest.size());
      text += printable(rest.substr(0, end));
      if (end < rest.size() && rest[end] != '\r') text += rest[end];
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    held_.erase(0, size);
    return write_all(fd_, text);
  }

  int fd_;
  std::string held_;
};

}  // namespace

Result<std::unique_ptr<Sink>> shown_on(int fd) {
  if (isatty(fd) == 0) return fd_sink(TRY(duplicate(fd)));
  return std::make_unique<TerminalSink>(fd);
}

}  // namespace stockade::cli
