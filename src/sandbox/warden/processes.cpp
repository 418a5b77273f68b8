#include "sandbox/warden/processes.h"

#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/process.h"

namespace stockade::sandbox {
namespace {

// Usually nobody is left, and kill(-1) walks every process of the host. It is atomic against fork, but misses
// a first process that has yet to give up its privileges.
bool kill_whole_box(const Reaper& reaper) {
  if (reaper.has_children()) kill(-1, SIGKILL);
  return !reaper.has_children();
}

class BoxProcesses : public Processes {
 public:
  BoxProcesses(Program program, Reaper& reaper)
      : program_(std::move(program)), reaper_(&reaper), exit_(reaper.track(program_.pid())) {}

  Result<void> release(const Start& /*start*/) override {
    program_.release();
    return {};
  }

  void collect() override { reaper_->collect(); }
  const Reaper::Exit& exit() const override { return *exit_; }
  bool kill(bool /*must_stop*/) override { return kill_whole_box(*reaper_); }
  std::optional<Error> failure() const override { return program_.failure(); }
  ThreadScan thread_scan() const override { return {}; }

 private:
  Program program_;
  Reaper* reaper_;
  std::shared_ptr<const Reaper::Exit> exit_;
};

class GroupProcesses : public BoxProcesses {
 public:
  GroupProcesses(Program program, Reaper& reaper, CommandGroup group)
      : BoxProcesses(std::move(program), reaper), group_(std::move(group)) {}

  bool kill(bool must_stop) override {
    if (!must_stop && group_.processes == Scope::box) return true;
    std::ignore = write(group_.pids_max.get(), "0", 1);  // or a chain of forks could outrun the scan
    bool are_gone = exit().status.has_value();
    if (!are_gone) {
      ::kill(-exit().pid, SIGKILL);
      ::kill(exit().pid, SIGKILL);  // it may have neither its session nor its mark yet
    }
    for_each_process(open_folder("/proc").value_or(Fd()).get(), group_.mark, [&](const auto& threads) {
      are_gone = false;
      if (const auto id = threads.empty() ? std::nullopt : to_number(threads.front()))
        ::kill(static_cast<pid_t>(*id), SIGKILL);
    });
    return are_gone;
  }

  ThreadScan thread_scan() const override { return {group_.mark, 0}; }

 private:
  CommandGroup group_;
};

// The fork server kills what a program leaves. A program that must be stopped goes with the server itself,
// since the server shares its cgroups and could be slow to act.
class ForkedProcesses : public Processes {
 public:
  ForkedProcesses(ForkServerHandle& server, Reaper& reaper, std::vector<ProgramFd> fds)
      : server_(&server), reaper_(&reaper), fds_(std::move(fds)) {}

  Result<void> release(const Start& start) override {
    TRY(send_command(server_->link, start, std::move(fds_)));
    server_->link.drain();
    return {};
  }

  int fd() const override { return are_gone_ || server_->link.ended() ? -1 : server_->link.fd(); }

  void collect() override {
    if (are_gone_) return;  // what follows is about the next command
    Link& link = server_->link;
    if (!link.read()) server_->is_spent = true;
    while (const auto message = are_gone_ ? std::nullopt : link.next().value_or(std::nullopt)) {
      if (const auto* exited = std::get_if<Exited>(&*message)) {
        exit_ = {.status = exited->status, .usage = exited->usage};
        are_gone_ = !exited->left_others;
      } else if (const auto* fault = std::get_if<Fault>(&*message)) {
        fault_ = fault->error;
        server_->is_spent = true;
      }
    }
    if (exit_.status || !link.ended()) return;
    exit_.status = SIGKILL;  // which every process of a PID namespace gets when its first one ends
    if (!server_->is_spent) fault_ = Error{ErrorKind::box_lost, "the box's fork server died"};
  }

  const Reaper::Exit& exit() const override { return exit_; }

  bool kill(bool must_stop) override {
    if (are_gone_) return true;
    if (!must_stop && !server_->link.ended()) return false;
    server_->is_spent = true;
    if (!kill_whole_box(*reaper_)) return false;
    while (!server_->link.ended() && !are_gone_ && ready_within(0s, fd())) collect();
    return true;
  }

  std::optional<Error> failure() const override { return fault_; }
  ThreadScan thread_scan() const override { return {{}, server_->pid}; }

 private:
  ForkServerHandle* server_;
  Reaper* reaper_;
  std::vector<ProgramFd> fds_;
  Reaper::Exit exit_;
  std::optional<Error> fault_;
  bool are_gone_ = false;
};

}  // namespace

std::unique_ptr<Processes> processes_of_box(Program program, Reaper& reaper) {
  return std::make_unique<BoxProcesses>(std::move(program), reaper);
}

std::unique_ptr<Processes> processes_of_group(Program program, Reaper& reaper, CommandGroup group) {
  return std::make_unique<GroupProcesses>(std::move(program), reaper, std::move(group));
}

std::unique_ptr<Processes> processes_of_fork_server(ForkServerHandle& server, Reaper& reaper,
                                                    std::vector<ProgramFd> fds) {
  return std::make_unique<ForkedProcesses>(server, reaper, std::move(fds));
}

}  // namespace stockade::sandbox
