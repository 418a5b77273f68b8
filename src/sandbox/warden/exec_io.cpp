#include "sandbox/warden/exec_io.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/unnamed_file.h"
#include "protocol/packer.h"
#include "protocol/unpacker.h"

namespace stockade::sandbox {
namespace {

template <class SocketAddress>
Result<Fd> listen_on(int family, const SocketAddress& address, std::string_view shown) {
  Fd listener = TRY(own(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "make a socket"));
  TRY(sys(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "listen on {} in the box", shown));
  TRY(sys(listen(listener.get(), SOMAXCONN), "listen on {} in the box", shown));
  return listener;
}

Result<Fd> listen_at(const Address& address) {
  if (address.path.empty()) {
    const sockaddr_in loopback{
        .sin_family = AF_INET, .sin_port = htons(address.port), .sin_addr = {htonl(address.host)}};
    return listen_on(AF_INET, loopback, str("port {}", address.port));
  }
  sockaddr_un local{.sun_family = AF_UNIX};
  if (address.path.size() >= sizeof local.sun_path)
    return invalid("{} is too long for a socket", address.path);
  address.path.copy(std::data(local.sun_path), address.path.size());
  Fd listener = TRY(listen_on(AF_UNIX, local, address.path));
  TRY(sys(chmod(address.path.c_str(), 0660), "close {} to others", address.path));
  return listener;
}

class InputFile : public Sink {
 public:
  InputFile(Fd file, bool in_memory) : file_(std::move(file)), in_memory_(in_memory) {}

  Result<Moved> write(std::string_view bytes) override {
    if (auto written = write_at(file_.get(), bytes, size_); !written)
      return fail(written.error().kind, "{}", written.error().message);  // without the code of a full scratch
    size_ += bytes.size();
    return Moved{bytes.size()};
  }

  Result<void> finish() override { return in_memory_ ? seal(file_.get()) : Result<void>(); }

 private:
  Fd file_;
  bool in_memory_;
  Bytes size_ = 0;
};

}  // namespace

// Lets through a limited number of bytes, and notes if there were more.
class ExecIo::Output : public Source {
 public:
  Output(Fd pipe, OutputState& state, Bytes& left, bool cut_short)
      : pipe_(std::move(pipe)), state_(&state), quota_(&left), cut_short_(cut_short) {}

  Result<Moved> read(std::span<char> into) override {
    const ssize_t size = ::read(pipe_.get(), into.data(), into.size());
    // A write end in flight on a dead socket can hold the pipe open after its last process.
    if (size < 0 && errno == EAGAIN) return Moved{.closed = state_->writers_gone};
    const auto offered = static_cast<Bytes>(TRY(sys(size, "read the program's output")));
    const Bytes allowed = std::min(offered, *quota_);
    *quota_ -= allowed;
    state_->cut |= allowed < offered && !cut_short_;
    return Moved{allowed, offered == 0 || (state_->writers_gone && allowed < offered)};
  }

  int fd() const override { return state_->writers_gone ? -1 : pipe_.get(); }

 private:
  Fd pipe_;
  OutputState* state_;
  Bytes* quota_;
  bool cut_short_;
};

Result<Fd> ExecIo::open_input_file(Bytes size, const SpoolFolder& spool, FlowId flow, Fd passed) {
  const bool in_memory = size <= largest_memory_file || !spool.writable;
  UnnamedFile file =
      TRY(in_memory ? make_memory_file() : make_disk_file(spool.writable.get(), spool.read_only.get()));
  needed_first_.push_back(flow);
  relay_.add(flow, passed ? fd_source(std::move(passed)) : nullptr,
             std::make_unique<InputFile>(std::move(file.writer), in_memory));
  return std::move(file.reader);
}

bool ExecIo::copying_in() const {
  return std::ranges::any_of(needed_first_, [&](FlowId flow) { return relay_.has(flow); });
}

Result<Fd> ExecIo::open_pipe(const Stream& stream, const UserIds& user, FlowId flow, Fd passed) {
  Pipe pipe = TRY(make_pipe());
  if (geteuid() != user.uid)
    TRY(sys(fchown(pipe.read.get(), user.uid, user.gid), "give a pipe to the program"));
  Fd ours = std::move(stream.input ? pipe.write : pipe.read);
  TRY(make_nonblocking(ours.get()));

  if (stream.input) {
    inputs_.push_back(flow);
    relay_.add(flow, passed ? fd_source(std::move(passed)) : nullptr, fd_sink(std::move(ours)));
    return std::move(pipe.read);
  }
  outputs_.push_back(flow);
  const bool standard = stream.descriptors.front() <= STDERR_FILENO && !stream.cut_short;
  Bytes& left = standard ? output_left_.front() : output_left_.emplace_back(start_->limits.output);
  relay_.add(flow, std::make_unique<Output>(std::move(ours), state_, left, stream.cut_short),
             passed ? fd_sink(std::move(passed)) : nullptr);
  return std::move(pipe.write);
}

Result<std::vector<ProgramFd>> ExecIo::open_streams(const ExecSetup& setup) {
  std::vector<ProgramFd> fds;
  output_left_.push_front(start_->limits.output);
  for (const Stream& stream : start_->streams) {
    Fd end = stream.passed ? TRY(link_->take_descriptor()) : Fd();
    const FlowId flow = next_flow_++;
    if (!stream.direct) {
      end = TRY(stream.file_size ? open_input_file(*stream.file_size, setup.spool, flow, std::move(end))
                                 : open_pipe(stream, setup.program.user, flow, std::move(end)));
    }
    if (const auto status = lstat_at("", end.get())) streams_.emplace(status->st_dev, status->st_ino);
    fds.push_back({std::move(end), stream.descriptors});
  }
  return fds;
}

Result<void> ExecIo::open_listeners(Family family) {
  listeners_.resize(start_->listeners.size());
  for (size_t i = 0; i < listeners_.size(); ++i) {
    const Address& address = start_->listeners[i];
    if (address.path.empty() == (family == Family::tcp)) listeners_[i] = TRY(as_invalid(listen_at(address)));
  }
  return {};
}

Result<void> ExecIo::begin_copy_in(Bytes budget) {
  if (!start_->copies_in) return {};
  const Unpacker::Rules rules{.budget = budget, .links = true};
  relay_.add(files_in_flow, nullptr, std::make_unique<Unpacker>(TRY(open_folder(start_->files_root)), rules));
  return {};
}

void ExecIo::close_program_side() {
  state_.writers_gone = true;
  listeners_.clear();
  for (const FlowId flow : inputs_) relay_.drop(flow);
  for (const FlowId flow : connections_) relay_.drop(flow + 1);
}

Result<void> ExecIo::begin_copy_out(Words& not_copied) {
  if (start_->fetches.empty()) return {};
  auto packer = std::make_unique<Packer>(TRY(open_file(start_->files_root, O_PATH)), start_->fetch_limit,
                                         not_copied, start_->fidelity);
  for (const Fetch& fetch : start_->fetches) packer->add_path(fetch.name, fetch.path);
  relay_.add(files_out_flow, std::move(packer), nullptr);
  return {};
}

void ExecIo::watch(Poll& poll) {
  if (std::ranges::any_of(outputs_, [&](FlowId flow) { return relay_.is_backed_up(flow); })) ++output_stalls_;
  relay_.watch(poll);
  if (connections_.size() >= most_connections) return;  // the rest wait in the kernel's queue
  for (const Fd& listener : listeners_) poll.watch(listener.get());
}

Result<void> ExecIo::accept(uint32_t listener) {
  Fd connection(accept4(listeners_[listener].get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!connection) return {};  // the program gave up first
  Duplex duplex = TRY(socket_duplex(std::move(connection)));
  const FlowId flow = std::exchange(next_flow_, next_flow_ + 2);
  connections_.push_back(flow);
  link_->send(Accepted{listener, flow});
  relay_.add(flow, std::move(duplex.source), nullptr);
  relay_.add(flow + 1, nullptr, std::move(duplex.sink));
  return {};
}

Result<void> ExecIo::pump(const Poll& poll) {
  TRY(relay_.pump(poll));
  std::erase_if(connections_, [&](FlowId flow) { return !relay_.has(flow) && !relay_.has(flow + 1); });
  for (uint32_t i = 0; i < listeners_.size() && connections_.size() < most_connections; ++i) {
    if (poll.ready(listeners_[i].get())) TRY(accept(i));
  }
  return {};
}

}  // namespace stockade::sandbox
