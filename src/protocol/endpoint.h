// The two ends of a flow of bytes. Neither ever waits for another process.
#pragma once

#include <functional>
#include <memory>

#include "base/fd.h"

namespace stockade {

// A size of zero without `closed` means: not yet, poll the descriptor.
struct Moved {
  size_t size = 0;
  bool closed = false;
};

class Source {
 public:
  virtual ~Source() = default;
  virtual Result<Moved> read(std::span<char> into) = 0;

  // What to poll before a read, or -1 for a source that is always ready.
  virtual int fd() const { return -1; }

  // Whether reading `fd()` is all that this source does, so that a warden could do it instead.
  virtual bool passable() const { return false; }
};

class Sink {
 public:
  virtual ~Sink() = default;
  virtual Result<Moved> write(std::string_view bytes) = 0;

  // The flow is complete. A sink destroyed without this was cut off.
  virtual Result<void> finish() { return {}; }

  virtual int fd() const { return -1; }
  virtual bool passable() const { return false; }
};

// Ends that are always ready. A source's function is given the number of bytes that it has already read.
using ReadAt = std::function<Result<Moved>(uint64_t offset, std::span<char> into)>;
std::unique_ptr<Source> function_source(ReadAt read);
std::unique_ptr<Sink> function_sink(std::function<Result<void>(std::string_view)> write);

std::unique_ptr<Source> text_source(std::string text);

// Appends to `text`, which must outlive it, and fails beyond `limit` bytes.
std::unique_ptr<Sink> text_sink(std::string& text, size_t limit);

// Any kind of descriptor. One that blocks is left so, since others may share its flags.
std::unique_ptr<Source> fd_source(Fd fd);
std::unique_ptr<Sink> fd_sink(Fd fd);

// Both directions of a connection. Finishing the sink closes only its own.
struct Duplex {
  std::unique_ptr<Source> source;
  std::unique_ptr<Sink> sink;
};
Result<Duplex> socket_duplex(Fd socket);

// What is written to the sink comes out of the source.
Result<Duplex> pipe_duplex();

// Moves everything across, for two ends that are always ready.
Result<void> transfer(Source& source, Sink& sink);

}  // namespace stockade
