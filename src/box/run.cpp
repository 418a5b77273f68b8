#include "box/run.h"

#include "box/conversation.h"

namespace stockade {

Run::Run(std::unique_ptr<Conversation> conversation) : conversation_(std::move(conversation)) {}
Run::Run(Run&&) noexcept = default;
Run& Run::operator=(Run&&) noexcept = default;
Run::~Run() = default;

void Run::cancel() { conversation_->cancel(); }
bool Run::finished() const { return conversation_->finished(); }
Clock::time_point Run::hung_up_at() const { return conversation_->hung_up_at(); }

Outcome Run::await(int cancel_fd) {
  await_any(std::array{this}, cancel_fd);
  return conversation_->take_outcome();
}

void Run::await_any(std::span<Run* const> runs, int cancel_fd) {
  std::vector<Conversation*> live;
  for (const Run* run : runs) {
    if (!run->finished()) live.push_back(run->conversation_.get());
  }
  while (!live.empty() && std::ranges::none_of(live, &Conversation::finished)) {
    Poll poll;
    poll.watch(cancel_fd);
    for (Conversation* each : live) each->watch(poll);
    const auto waited = poll.wait();
    const bool cancelled = poll.ready(cancel_fd);
    if (cancelled) cancel_fd = -1;
    for (Conversation* each : live) {
      if (cancelled) each->cancel();
      each->advance(waited, poll);
    }
  }
}

}  // namespace stockade
