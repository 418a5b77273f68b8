#include "sandbox/landlock/traced_processes.h"

#include <fcntl.h>

#include <csignal>

#include "sandbox/landlock/traced_meter.h"

namespace stockade::sandbox::landlock {
namespace {

class TracedProcesses : public Processes {
 public:
  TracedProcesses(const BoxParts& box, std::vector<ProgramFd> fds) : box_(box), fds_(std::move(fds)) {}

  // A working folder that is there goes as a descriptor, since a chdir would stop for the tracer.
  Result<void> release(const Start& start) override {
    Start sent = start;
    auto place = box_.files->find({}, AT_FDCWD, start.workdir, LastLink::follow);
    if (place && place->file && S_ISDIR(place->status.st_mode)) {
      fds_.insert(fds_.begin(), {std::move(place->file)});
      sent.workdir.clear();
    }
    return send_command(*box_.child, sent, std::move(fds_));
  }

  int fd() const override { return are_gone_ ? -1 : box_.fork_server->fd(); }

  // The fork server speaks only when it has no child left, or cannot go on.
  void collect() override {
    box_.tracer->collect();
    if (are_gone_ || !box_.fork_server->read() ||
        (!box_.fork_server->has_unread() && !box_.fork_server->ended()))
      return;
    are_gone_ = true;
    if (auto ended = expect<Ended>(*box_.fork_server, "the box's fork server"); !ended) {
      fault_ = std::move(ended.error());
      box_.tracer->kill_all();
      lost_ = box_.tracer->run().first;
      lost_->status = SIGKILL;
    } else if (const auto message = box_.child->await().value_or(std::nullopt)) {
      if (const auto* fault = std::get_if<Fault>(&*message)) fault_ = fault->error;
    }
  }

  const Reaper::Exit& exit() const override { return lost_ ? *lost_ : box_.tracer->run().first; }

  bool kill(bool /*must_stop*/) override {
    box_.tracer->kill_run();
    return are_gone_;
  }

  std::optional<Error> failure() const override { return fault_; }
  ThreadScan thread_scan() const override { return {mark(), 0}; }
  ProcessMark mark() const override { return mark_of(*box_.tracer); }
  uint64_t waits_for_warden() const override { return box_.tracer->stops() + box_.broker->answered(); }

 private:
  BoxParts box_;
  std::vector<ProgramFd> fds_;
  std::optional<Reaper::Exit> lost_;
  std::optional<Error> fault_;
  bool are_gone_ = false;
};

}  // namespace

std::unique_ptr<Processes> traced_processes(const BoxParts& box, std::vector<ProgramFd> fds) {
  return std::make_unique<TracedProcesses>(box, std::move(fds));
}

}  // namespace stockade::sandbox::landlock
