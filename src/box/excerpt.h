// As much of a program's output as is worth keeping.
#pragma once

#include "box/channels.h"
#include "policy/outcome.h"

namespace stockade {

// Keeps the first `head` bytes of a flow, and the last `tail`. It must outlive its sink.
class Excerpt {
 public:
  explicit Excerpt(size_t head, size_t tail = 0) : head_size_(head), tail_size_(tail) {}

  // `next`, which must always be ready, gets every byte.
  std::unique_ptr<Sink> sink(std::unique_ptr<Sink> next = nullptr);

  void add(std::string_view bytes);
  bool is_cut() const { return total_ > head_size_ + tail_size_; }
  std::string text() const;

 private:
  size_t head_size_;
  size_t tail_size_;
  std::string head_;
  std::string tail_;
  Bytes total_ = 0;
};

// Standard output and error for a report. The end of the latter is kept too, since a crash is told there.
class CapturedOutput {
 public:
  // Takes each of the two streams. A sink that is there already still gets everything.
  void attach(Channels& channels);

  Outcome added_to(Outcome outcome) const;

 private:
  Excerpt output_{64_KiB};
  Excerpt error_{48_KiB, 16_KiB};
};

}  // namespace stockade
