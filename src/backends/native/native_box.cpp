#include "backends/native/native_box.h"

#include <csignal>

#include "base/tree.h"
#include "protocol/unpacker.h"

namespace stockade::native {

Result<std::unique_ptr<NativeBox>> NativeBox::launch(Process::Command command, const Lifetime& lifetime) {
  auto [ours, theirs] = TRY(make_socket_pair());
  command.input = theirs.get();
  Process launcher = TRY(with_kind(ErrorKind::setup_failed, Process::spawn(command),
                                   "Keep stockade-warden in the same folder as stockade."));
  return std::make_unique<NativeBox>(std::move(launcher), std::move(ours), lifetime);
}

Result<void> NativeBox::build(NativePlan plan, Source* inputs) {
  TRY(link_.send_with(std::move(plan), {}));
  link_.drain();
  if (inputs == nullptr) return {};
  TRY(expect<Ready>(link_, "the box's launcher"));
  const Fd folder = TRY(link_.take_descriptor());
  Unpacker unpacker(TRY(duplicate(folder.get())), {.links = true});
  TRY(transfer(*inputs, unpacker));
  return open_to_all(folder.get());
}

Result<void> NativeBox::await_interpreter(bool has_inputs) {
  constexpr Duration longest_warming = 2min;
  if (has_inputs) TRY(link_.send_with(Ready{}, {}));
  if (!ready_within(longest_warming, link_.fd())) launcher_.signal(SIGKILL);
  TRY(expect<Ready>(link_, "the interpreter"));
  return {};
}

Result<std::shared_ptr<Link>> NativeBox::connect(const Limits& limits) {
  auto [ours, theirs] = TRY(make_socket_pair());
  TRY(link_.send_with(Launch{limits}, std::array{theirs.get()}));
  auto stream = std::make_shared<Link>(std::move(ours), Link::Peer::hostile);
  stream_ = stream;
  return stream;
}

// The warden is outside the program's cgroups and out of its reach, so its loss is never the program's doing.
Evidence NativeBox::abandon() {
  abandoned_ = true;
  // Where commands share the box, the warden ends this one when its stream closes.
  if (!commands_share_box_) best_effort(link_.send_with(Cancel{}, {}));
  // A failing launcher says why before it closes the run's stream, unless it had no room for that stream.
  const auto stream = stream_.lock();
  read_final(Clock::now() + (stream && stream->ended() ? 500ms : 0ms));
  fault_told_ = fault_.has_value();
  return {.fault = fault_};
}

Result<void> NativeBox::close() {
  if (launcher_.pid() < 0) return {};
  link_.finish();
  read_final(Clock::time_point::max());
  launcher_.wait();
  if (fault_ && !fault_told_) return Failure(*fault_);
  return {};
}

Result<void> NativeBox::leave() {
  // The program of an abandoned run may not be dead yet.
  if (may_leave_ && !abandoned_ && launcher_.pid() > 0) read_final(Clock::now());
  if (!may_leave_ || abandoned_ || fault_ || !has_nothing_to_restore_) return close();
  link_.close();
  launcher_.release();
  return {};
}

void NativeBox::read_final(Clock::time_point deadline) {
  while (link_.has_unread() || ready_within(std::min<Duration>(deadline - Clock::now(), 24h), link_.fd())) {
    const std::optional<Message> message = link_.await().value_or(std::nullopt);
    if (const Fault* fault = message ? std::get_if<Fault>(&*message) : nullptr) fault_ = fault->error;
    if (!message || !std::holds_alternative<Ended>(*message)) return;
    has_nothing_to_restore_ = true;
  }
}

}  // namespace stockade::native
