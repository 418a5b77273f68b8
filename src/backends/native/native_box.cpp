#include "backends/native/native_box.h"

#include <csignal>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "formats/sha256.h"
#include "protocol/container_plan.h"
#include "protocol/unpacker.h"

namespace stockade::native {
namespace {

// A fork server and what earlier runs left in the kernel's caches count against the limit.
constexpr Bytes least_resident_memory = 64_MiB;

auto set_by_launcher(const Limits& limits) {
  return std::tuple(limits.memory, limits.processes, limits.millicpus, limits.disk);
}

Result<void> put_inputs(const Fd& folder, Source& inputs) {
  Unpacker unpacker(TRY(duplicate(folder.get())), {.links = true});
  TRY(transfer(inputs, unpacker));
  return open_to_all(folder.get());
}

}  // namespace

Result<std::string> find_warden() {
  return path_from(TRY(with_kind(ErrorKind::isolation_unavailable, own_folder(), "Mount /proc.")),
                   warden_file);
}

// The first PID namespace has a real init. A container's PID 1 may be anything.
bool orphans_are_reaped() {
  constexpr ino_t first_pid_namespace = 0xEFFFFFFC;
  const auto status = stat_of("/proc/self/ns/pid");
  return status && status->st_ino == first_pid_namespace;
}

Result<std::unique_ptr<NativeBox>> NativeBox::launch(Process::Command command, const Lifetime& lifetime) {
  auto [ours, theirs] = TRY(make_socket_pair());
  command.input = theirs.get();
  Process launcher = TRY(with_kind(ErrorKind::setup_failed, Process::spawn(command),
                                   "Keep stockade-warden in the same folder as stockade."));
  return std::make_unique<NativeBox>(std::move(launcher), std::move(ours), lifetime);
}

std::unique_ptr<NativeBox> NativeBox::resume(KeptBox kept, const NativePlan& plan) {
  auto box = std::make_unique<NativeBox>(Process(), std::move(kept.launcher), plan.lifetime);
  box->can_be_resident_ = !plan.filter.empty();
  box->has_nothing_to_restore_ = true;
  if (!kept.state.warden) return box;
  box->launched_ = *kept.state.warden;
  box->resident_ = std::make_shared<Link>(std::move(kept.warden), Link::Peer::hostile);
  box->resident_is_ready_ = true;
  return box;
}

void NativeBox::allow_waiting(KeeperClient keeper, std::string key) {
  allow_leaving();
  keeper_ = std::move(keeper);
  key_ = std::move(key);
}

Result<void> NativeBox::build(NativePlan plan, Source* inputs) {
  can_be_resident_ = !plan.filter.empty();
  TRY(link_.send_with(std::move(plan), {}));
  link_.drain();
  if (inputs == nullptr) return {};
  TRY(expect<Ready>(link_, "the box's launcher"));
  inputs_ = TRY(link_.take_descriptor());
  return put_inputs(inputs_, *inputs);
}

Result<void> NativeBox::replace_inputs(Source* inputs) {
  TRY(empty_folder(inputs_.get()));
  return inputs != nullptr ? put_inputs(inputs_, *inputs) : Result<void>();
}

Result<void> NativeBox::await_interpreter(bool has_inputs) {
  constexpr Duration longest_warming = 2min;
  if (has_inputs) TRY(link_.send_with(Ready{}, {}));
  if (!ready_within(longest_warming, link_.fd())) launcher_.signal(SIGKILL);
  TRY(expect<Ready>(link_, "the interpreter"));
  return {};
}

void NativeBox::note_image(const images::Store& store, images::StoredImage image) {
  store_ = &store;
  image_settings_ = image.settings();
  image_ = std::move(image);
}

// Reading the files for a digest would take as long again, so the layer gets a random one.
Result<void> NativeBox::snapshot(const std::string& name) {
  images::StoredImage image{TRY(images::usual_name(name)), image_.layers, image_.config};
  const auto draft = TRY(store_->begin());
  const std::string layer = TRY(draft->make_folder("layer"));
  TRY(link_.send_with(Snapshot{}, std::array{TRY(open_folder(layer)).get()}));
  const Bytes size = TRY(expect<Snapshot>(link_, "the box's launcher")).size;
  TRY(draft->keep_layer(layer, image.layers.emplace_back(sha256(random_name() + random_name())), size));
  TRY(draft->keep_image(std::move(image)));
  return {};
}

// An idle launcher speaks only of a failure.
std::optional<Error> NativeBox::why_lost() {
  if (!fault_) read_final(Clock::now());
  if (!fault_ && link_.ended()) fault_ = Error{ErrorKind::box_lost, "the box's launcher died"};
  fault_told_ = fault_.has_value();
  return fault_;
}

void NativeBox::keep(const std::shared_ptr<Link>& stream) {
  if (launched_.resident) resident_ = stream;
}

// A warden that is slow to answer only costs a new one.
std::shared_ptr<Link> NativeBox::take_resident(const Launch& launch) {
  auto stream = std::exchange(resident_, nullptr);
  const bool has_answered = std::exchange(resident_is_ready_, false);
  if (!stream || !launch.resident || set_by_launcher(launch.limits) != set_by_launcher(launched_.limits))
    return nullptr;
  stream->flush();
  const auto answer =
      has_answered ? Message(Ready{}) : stream->await(Clock::now() + 1s).value_or(std::nullopt);
  const bool is_ready = answer && std::holds_alternative<Ready>(*answer) && stream->backlog() == 0;
  // It may still be discarding input that the last command never read.
  const bool has_room = is_ready && ready_within(100ms, stream->fd(), POLLOUT);
  return has_room && !stream->has_unread() && !ready_within(0s, stream->fd()) ? stream : nullptr;
}

Result<std::shared_ptr<Link>> NativeBox::connect(const Launch& launch) {
  if (auto stream = take_resident(launch)) return stream;
  launched_ = {launch.limits,
               launch.resident && can_be_resident_ && launch.limits.memory >= least_resident_memory};
  auto [ours, theirs] = TRY(make_socket_pair());
  TRY(link_.send_with(launched_, std::array{theirs.get()}));
  auto stream = std::make_shared<Link>(std::move(ours), Link::Peer::hostile);
  stream_ = stream;
  return stream;
}

// The warden is outside the program's cgroups and out of its reach, so its loss is never the program's doing.
Evidence NativeBox::abandon() {
  abandoned_ = true;
  resident_.reset();
  // Where commands share the box, the warden ends this one when its stream closes.
  if (!commands_share_box_) best_effort(link_.send_with(Cancel{}, {}));
  // A failing launcher says why before it closes the run's stream, unless it had no room for that stream.
  const auto stream = stream_.lock();
  read_final(Clock::now() + (stream && stream->ended() ? 500ms : 0ms));
  fault_told_ = fault_.has_value();
  return {.fault = fault_};
}

Result<void> NativeBox::close() {
  if (link_.fd() < 0) return {};
  link_.finish();
  read_final(Clock::time_point::max());
  link_.close();
  launcher_.wait();
  if (fault_ && !fault_told_) return Failure(*fault_);
  return {};
}

// If this fails, the box ends as one that was merely left.
void NativeBox::hand_to_keeper(KeeperClient& keeper) {
  const auto warden = take_resident(launched_);
  std::vector sockets{link_.fd()};
  if (warden) sockets.push_back(warden->fd());
  best_effort(keeper.hand_over({key_, warden ? std::optional(launched_) : std::nullopt}, sockets));
}

Result<void> NativeBox::leave() {
  // The program of an abandoned run may not be dead yet.
  if (may_leave_ && !abandoned_ && link_.fd() >= 0) read_final(Clock::now());
  if (!may_leave_ || abandoned_ || fault_ || !has_nothing_to_restore_) return close();
  if (keeper_ && link_.fd() >= 0) hand_to_keeper(*keeper_);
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
