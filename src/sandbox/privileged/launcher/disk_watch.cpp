#include "sandbox/privileged/launcher/disk_watch.h"

#include "base/file.h"

namespace stockade::sandbox {

Result<DiskWatch> DiskWatch::open(Test exceeded) {
  Fd alarm = TRY(make_event());
  auto ends = TRY(make_socket_pair());
  return DiskWatch(std::move(exceeded), std::move(alarm), std::move(ends));
}

Result<Fd> DiskWatch::attach_warden() {
  const Fd proc = TRY(open_folder("/proc"));
  TRY(wardens_end_.send_with(Ready{}, std::array{proc.get()}));
  wardens_end_.close();
  return std::move(alarm_);
}

void DiskWatch::watch(Poll& poll) {
  own_end_.watch(poll);
  poll.wake_by(next_look_);
}

Result<void> DiskWatch::look(const Poll& poll) {
  TRY(own_end_.read(poll));
  if (TRY(own_end_.next())) proc_ = TRY(own_end_.take_descriptor());

  if (Clock::now() < next_look_) return {};
  if (exceeded_(proc_.get())) signal_event(alarm_.get());
  next_look_ = Clock::now() + DiskUsage::shortest_interval;
  return {};
}

}  // namespace stockade::sandbox
