#include "box/excerpt.h"

#include <unistd.h>

namespace stockade {
namespace {

class ExcerptSink : public Sink {
 public:
  ExcerptSink(Excerpt& excerpt, std::unique_ptr<Sink> next) : excerpt_(&excerpt), next_(std::move(next)) {}

  Result<Moved> write(std::string_view bytes) override {
    const Moved moved = next_ ? TRY(next_->write(bytes)) : Moved{bytes.size()};
    excerpt_->add(bytes.substr(0, moved.size));
    return moved;
  }

  Result<void> finish() override { return next_ ? next_->finish() : Result<void>(); }
  int fd() const override { return next_ ? next_->fd() : -1; }

 private:
  Excerpt* excerpt_;
  std::unique_ptr<Sink> next_;
};

}  // namespace

std::unique_ptr<Sink> Excerpt::sink(std::unique_ptr<Sink> next) {
  return std::make_unique<ExcerptSink>(*this, std::move(next));
}

void Excerpt::add(std::string_view bytes) {
  total_ += bytes.size();
  const size_t room = std::min(head_size_ - head_.size(), bytes.size());
  head_ += bytes.substr(0, room);
  tail_ += bytes.substr(std::max(room, bytes.size() - std::min(bytes.size(), tail_size_)));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_size_));
}

std::string Excerpt::text() const { return head_ + (is_cut() && !tail_.empty() ? "\n[...]\n" : "") + tail_; }

void CapturedOutput::attach(Channels& channels) {
  if (!channels.direct.contains(STDOUT_FILENO))
    channels.outputs[STDOUT_FILENO] = output_.sink(std::move(channels.outputs[STDOUT_FILENO]));
  channels.outputs[STDERR_FILENO] = error_.sink(std::move(channels.outputs[STDERR_FILENO]));
}

Outcome CapturedOutput::added_to(Outcome outcome) const {
  outcome.standard_output = output_.text();
  outcome.standard_error = error_.text();
  outcome.truncated = outcome.truncated || output_.is_cut() || error_.is_cut();
  return outcome;
}

}  // namespace stockade
