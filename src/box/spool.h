// Bytes kept for later, in flat memory: a little in a string, and more in an unnamed file.
#pragma once

#include "base/unnamed_file.h"
#include "protocol/endpoint.h"

namespace stockade {

// It must outlive its ends. Once written, it may be read any number of times, from any thread.
class Spool {
 public:
  explicit Spool(std::string folder, Bytes most_in_memory = 1_MiB)
      : folder_(std::move(folder)), most_in_memory_(most_in_memory) {}

  std::unique_ptr<Sink> sink() { return function_sink(std::bind_front(&Spool::append, this)); }
  std::unique_ptr<Source> source() const { return function_source(std::bind_front(&Spool::read, this)); }
  Bytes size() const { return size_; }

  Result<void> append(std::string_view bytes);
  Result<Moved> read(Bytes offset, std::span<char> into) const;
  Result<std::string> text(Bytes offset, Bytes most) const;

  // The bytes, which are in one of the two.
  std::pair<std::string, Fd> release() && { return {std::move(start_), std::move(file_.reader)}; }

 private:
  std::string folder_;
  Bytes most_in_memory_;
  std::string start_;  // all of it, until there is a file
  UnnamedFile file_;
  Bytes size_ = 0;
};

}  // namespace stockade
