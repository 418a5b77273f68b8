#include "box/run.h"

#include "box/conversation.h"

namespace stockade {

Run::Run(std::unique_ptr<Conversation> conversation) : conversation_(std::move(conversation)) {}
Run::Run(Run&&) noexcept = default;
Run& Run::operator=(Run&&) noexcept = default;
Run::~Run() = default;

void Run::cancel() { conversation_->cancel(); }
void Run::tell(const PeerProgress& peer) { conversation_->tell(peer); }
bool Run::finished() const { return conversation_->finished(); }
Clock::time_point Run::hung_up_at() const { return conversation_->hung_up_at(); }

Outcome Run::await(int cancel_fd) {
  await_any(std::array{this}, cancel_fd);
  return conversation_->take_outcome();
}

void Run::await_any(std::span<Run* const> runs, int cancel_fd) {
  const auto live = [&] { return std::ranges::count(runs, false, &Run::finished); };
  for (const auto at_first = live(); at_first > 0 && live() == at_first;) {
    Poll poll;
    advance(runs, poll, cancel_fd);
  }
}

void Run::advance(std::span<Run* const> runs, Poll& poll, int cancel_fd) {
  for (const Run* run : runs) {
    if (run->finished()) continue;
    run->conversation_->watch(poll);
    if (!run->conversation_->cancelled()) poll.watch(cancel_fd);
  }
  const auto waited = poll.wait();
  for (const Run* run : runs) {
    if (poll.ready(cancel_fd)) run->conversation_->cancel();
    run->conversation_->advance(waited, poll);
  }
}

}  // namespace stockade
