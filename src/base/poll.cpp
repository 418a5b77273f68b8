#include "base/poll.h"

namespace stockade {

void Poll::watch(int fd, short events) {
  if (fd >= 0) watched_.push_back({.fd = fd, .events = events, .revents = 0});
}

Result<void> Poll::wait() {
  const bool forever = deadline_ == Clock::time_point::max();
  int count = 0;
  do {
    const Duration left = std::max(deadline_ - Clock::now(), Duration::zero());
    const timespec timeout{.tv_sec = left / 1s, .tv_nsec = (left % 1s).count()};
    count = ppoll(watched_.data(), watched_.size(), forever ? nullptr : &timeout, nullptr);
  } while (count < 0 && errno == EINTR);
  return sys(count, "wait for events");
}

bool Poll::ready(int fd, short events) const {
  return std::ranges::any_of(watched_, [&](const pollfd& watched) {
    return watched.fd == fd && (watched.revents & (events | POLLERR | POLLHUP | POLLNVAL)) != 0;
  });
}

bool ready_within(Duration time, int fd, short events) {
  Poll poll;
  poll.watch(fd, events);
  poll.wake_by(Clock::now() + time);
  return poll.wait() && poll.ready(fd, events);
}

}  // namespace stockade
