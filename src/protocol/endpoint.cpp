#include "protocol/endpoint.h"

#include <sys/socket.h>
#include <unistd.h>

#include <climits>

#include "base/file.h"
#include "base/poll.h"
#include "protocol/chunk_buffer.h"

namespace stockade {
namespace {

class FunctionSource : public Source {
 public:
  explicit FunctionSource(ReadAt read) : read_(std::move(read)) {}

  Result<Moved> read(std::span<char> into) override {
    const Moved moved = TRY(read_(offset_, into));
    offset_ += moved.size;
    return moved;
  }

 private:
  ReadAt read_;
  uint64_t offset_ = 0;
};

class FunctionSink : public Sink {
 public:
  explicit FunctionSink(std::function<Result<void>(std::string_view)> write) : write_(std::move(write)) {}

  Result<Moved> write(std::string_view bytes) override {
    TRY(write_(bytes));
    return Moved{bytes.size()};
  }

 private:
  std::function<Result<void>(std::string_view)> write_;
};

bool can_block(int fd) {
  const auto status = lstat_at("", fd);
  return (fcntl(fd, F_GETFL) & O_NONBLOCK) == 0 && (!status || !S_ISREG(status->st_mode));
}

Result<Moved> failed_move(std::string_view action) {
  if (errno == EAGAIN || errno == EINTR) return Moved{};
  if (errno == EPIPE || errno == ECONNRESET) return Moved{.closed = true};
  return Failure(system_error(errno, action, ErrorKind::io_failed));
}

class FdSource : public Source {
 public:
  explicit FdSource(Fd fd) : fd_(std::move(fd)), terminal_(isatty(fd_.get()) == 1) {}

  Result<Moved> read(std::span<char> into) override {
    const ssize_t size = ::read(fd(), into.data(), into.size());
    if (size >= 0) return Moved{static_cast<size_t>(size), size == 0};
    // A terminal says EIO once it is hung up, and to a background job. nohup leaves an unreadable input.
    if ((terminal_ && errno == EIO) || errno == EBADF) return Moved{.closed = true};
    return failed_move("read the program's input");
  }

  int fd() const override { return fd_.get(); }

  // Job control would not reach a warden, which would go on taking the keys.
  bool passable() const override { return !terminal_; }

 private:
  Fd fd_;
  bool terminal_;
};

class FdSink : public Sink {
 public:
  explicit FdSink(Fd fd) : fd_(std::move(fd)), can_block_(can_block(fd_.get())) {}

  Result<Moved> write(std::string_view bytes) override {
    if (!can_block_) return write_once(bytes);
    // Polling as writable promises room for this much, and no more.
    Moved total;
    while (total.size < bytes.size() && ready_within(0s, fd(), POLLOUT)) {
      const Moved moved = TRY(write_once(bytes.substr(total.size, PIPE_BUF)));
      total = {total.size + moved.size, moved.closed};
      if (moved.size == 0) break;
    }
    return total;
  }

  int fd() const override { return fd_.get(); }

  // A terminal can block even a small write, and a warden has clocks to keep.
  bool passable() const override { return isatty(fd()) == 0; }

 private:
  Result<Moved> write_once(std::string_view bytes) const {
    const ssize_t size = ::write(fd(), bytes.data(), bytes.size());
    return size >= 0 ? Moved{static_cast<size_t>(size)} : failed_move("deliver the program's output");
  }

  Fd fd_;
  bool can_block_;
};

class SocketSink : public FdSink {
 public:
  using FdSink::FdSink;

  Result<void> finish() override {
    shutdown(fd(), SHUT_WR);
    return {};
  }

  bool passable() const override { return false; }
};

}  // namespace

std::unique_ptr<Source> function_source(ReadAt read) {
  return std::make_unique<FunctionSource>(std::move(read));
}
std::unique_ptr<Sink> function_sink(std::function<Result<void>(std::string_view)> write) {
  return std::make_unique<FunctionSink>(std::move(write));
}

std::unique_ptr<Source> text_source(std::string text) {
  return function_source([text = std::move(text)](uint64_t offset, std::span<char> into) {
    const size_t size = text.copy(into.data(), into.size(), offset);
    return Moved{size, offset + size == text.size()};
  });
}

std::unique_ptr<Sink> text_sink(std::string& text, size_t limit) {
  return function_sink([&text, limit](std::string_view bytes) -> Result<void> {
    if (text.size() + bytes.size() > limit)
      return fail(ErrorKind::protocol_violation, "the box sent more than {}", format_size(limit));
    text += bytes;
    return {};
  });
}

std::unique_ptr<Source> fd_source(Fd fd) { return std::make_unique<FdSource>(std::move(fd)); }
std::unique_ptr<Sink> fd_sink(Fd fd) { return std::make_unique<FdSink>(std::move(fd)); }

Result<Duplex> socket_duplex(Fd socket) {
  TRY(make_nonblocking(socket.get()));
  Fd copy = TRY(duplicate(socket.get()));
  return Duplex{fd_source(std::move(copy)), std::make_unique<SocketSink>(std::move(socket))};
}

Result<Duplex> pipe_duplex() {
  Pipe pipe = TRY(make_pipe(O_NONBLOCK));
  return Duplex{fd_source(std::move(pipe.read)), fd_sink(std::move(pipe.write))};
}

Result<void> transfer(Source& source, Sink& sink) {
  const ChunkBuffer buffer;
  for (Moved moved; !moved.closed;) {
    moved = TRY(source.read(buffer.span()));
    TRY(sink.write({buffer.span().data(), moved.size}));
  }
  return sink.finish();
}

}  // namespace stockade
