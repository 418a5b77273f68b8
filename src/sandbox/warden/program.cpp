#include "sandbox/warden/program.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/file.h"
#include "base/poll.h"
#include "base/process.h"
#include "protocol/frame.h"
#include "sandbox/warden/bare_process.h"
#include "sandbox/warden/identity.h"
#include "sandbox/warden/interpreter.h"
#include "sandbox/warden/rlimits.h"

namespace stockade {
namespace {

Result<void> join_cgroups(const JoinFds& join) {
  // Writing 0 moves only this thread, which spares the kernel a lock that can take milliseconds.
  for (const Fd& tasks : join.tasks) TRY(sys(write(tasks.get(), "0", 1), "join the box's cgroup"));
  TRY(sys(unshare(CLONE_NEWCGROUP), "make a cgroup namespace"));
  // When the host runs short, it should take a program rather than those who would report it.
  return write_setting("self/oom_score_adj", "1000", join.host_proc.get());
}

// The same in a container. Only a dumpable process owns its /proc files, and gVisor's do not all work.
void offer_to_oom_killer() {
  if (oom_kills_whole_container()) return;  // it would only draw the node's killer here
  prctl(PR_SET_DUMPABLE, 1);
  best_effort(write_setting("/proc/self/oom_score_adj", "1000"));
}

Result<void> shape_process(const Start& start) {
  if (!start.bare || !start.bare->takes_terminal) TRY(sys(setsid(), "start a session"));
  if (personality(start.aslr ? 0 : unsigned{ADDR_NO_RANDOMIZE}) < 0 && !start.aslr)
    return fail(ErrorKind::unsupported,
                "aslr: this runtime or its seccomp profile does not let it be turned off");
  return reset_signals();
}

Result<void> pin(const std::vector<uint32_t>& cpus) {
  if (cpus.empty()) return {};
  cpu_set_t wanted{};
  cpu_set_t given{};
  for (const uint32_t cpu : cpus) CPU_SET(cpu, &wanted);
  if (sched_setaffinity(0, sizeof wanted, &wanted) == 0) sched_getaffinity(0, sizeof given, &given);
  for (const uint32_t cpu : cpus) {
    if (!CPU_ISSET(cpu, &given)) return invalid("pin: processor {} is not available here", cpu);
  }
  return {};
}

// Without a quota, the nearest thing is a few processors, from the one that the scheduler chose.
Result<void> narrow_to(uint64_t millicpus) {
  cpu_set_t allowed{};
  TRY(sys(sched_getaffinity(0, sizeof allowed, &allowed), "list the processors"));
  const auto first = static_cast<uint32_t>(std::max(sched_getcpu(), 0));
  std::vector<uint32_t> cpus;
  for (uint32_t i = 0; i < CPU_SETSIZE && cpus.size() * 1000 < millicpus; ++i) {
    if (const uint32_t cpu = (first + i) % CPU_SETSIZE; CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return pin(cpus);
}

Result<void> connect(const std::vector<ProgramFd>& fds) {
  std::vector<Fd> parked;  // out of the way, so that no end is overwritten before it is placed
  parked.reserve(fds.size());
  int above = 0;
  for (const ProgramFd& each : fds) above = std::max(above, std::ranges::max(each.descriptors) + 1);
  for (const ProgramFd& each : fds) parked.push_back(TRY(duplicate(each.end.get(), above)));
  TRY(sys(close_range(0, INT_MAX, CLOSE_RANGE_CLOEXEC),
          "close the warden's descriptors"));  // gVisor takes no more
  for (size_t i = 0; i < fds.size(); ++i) {
    for (const int number : fds[i].descriptors)
      TRY(sys(dup2(parked[i].get(), number), "connect descriptor {}", number));
  }
  return {};
}

Result<void> load_filter(const std::string& filter) {
  std::vector<sock_filter> code(filter.size() / sizeof(sock_filter));
  if (code.empty() || code.size() > BPF_MAXINSNS) return invalid("the seccomp filter is empty or too long");
  std::memcpy(code.data(), filter.data(), code.size() * sizeof(sock_filter));
  const sock_fprog program{.len = static_cast<unsigned short>(code.size()), .filter = code.data()};
  TRY(with_kind(ErrorKind::isolation_unavailable,
         sys(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program), "load the seccomp filter")));
  // Every filter refuses this call, which would otherwise fail with EBADF.
  if (ioctl(-1, TIOCSTI) == 0 || errno != EPERM)
    return fail(ErrorKind::isolation_unavailable, "the seccomp filter has no effect");
  return {};
}

// Only here is the PATH known, since it may be an image's.
std::vector<std::string> environment_of(const Start& start) {
  constexpr std::string_view key = "PATH=";
  std::vector<std::string> environment = start.environment;
  for (std::string& variable : environment) {
    if (variable.starts_with(key) && !start.first_in_path.empty())
      variable.insert(key.size(), start.first_in_path + ':');
  }
  return environment;
}

Error exec_error(const std::string& command, int code) {
  if (code != ENOENT) return system_error(code, str("run {}", command), ErrorKind::command_not_executable);
  if (command.find('/') != std::string::npos && access(command.c_str(), F_OK) == 0) {
    return {ErrorKind::command_not_executable,
            str("cannot run {}: the box lacks its interpreter or loader", command),
            "Check a script's #! line (a CRLF ending breaks it), or bring the interpreter in with --ro."};
  }
  return {ErrorKind::command_not_found, str("cannot run {}: the box has no such command", command),
          "Check the name, or bring it in with --ro or --copy-in."};
}

// What an exec would have done for the box's sake.
Result<void> do_without_exec(const Start& start) {
  std::vector<int> kept;
  for (const Stream& stream : start.streams) std::ranges::copy(stream.descriptors, std::back_inserter(kept));
  TRY(close_all_except(std::move(kept)));
  TRY(sys(prctl(PR_SET_DUMPABLE, 1), "give the program its own /proc files"));
  return load_filter(start.filter);
}

// Returns on failure, or if the interpreter in this process is to be the program.
Result<void> turn_into_program(const Start& start, const WardenSetup& post, const std::vector<ProgramFd>& fds,
                               const Fd& go) {
  if (post.in_container) {
    offer_to_oom_killer();
  } else {
    TRY(join_cgroups(post.join));
  }
  TRY(shape_process(start));
  TRY(pin(start.pinned_cpus));
  if (!post.has_cpu_quota) TRY(narrow_to(start.limits.millicpus));
  TRY(join_network(post.join));
  const Fd go_parked = TRY(duplicate(go.get(), highest_descriptor + 1));
  TRY(connect(fds));
  if (start.bare) TRY(furnish_bare(*start.bare));
  TRY(set_rlimits(start, post.counts_processes));
  TRY(drop_privileges(post.identity));

  Poll released;
  released.watch(go_parked.get());
  TRY(released.wait());

  TRY(redirect(start));
  TRY(with_kind(ErrorKind::invalid_request,
         sys(chdir(start.workdir.c_str()), "enter the working directory {}", start.workdir)));
  if (post.interpreter != nullptr && post.interpreter->can_run(start)) return do_without_exec(start);
  const std::vector<char*> arguments = c_strings(start.command);
  const std::vector<std::string> variables = environment_of(start);
  std::vector<char*> environment = c_strings(variables);
  environ = environment.data();  // execvp looks for PATH there
  TRY(load_filter(start.filter));
  if (start.bare) {
    TRY(limit_address_space(*start.bare));
    execv(arguments.front(), arguments.data());
  } else {
    execvp(arguments.front(), arguments.data());
  }
  return Failure(exec_error(start.command.front(), errno));
}

}  // namespace

struct Program::FailurePage {
  size_t size;
  std::array<char, 4088> frame;
};

void Program::Unmap::operator()(FailurePage* page) const { munmap(page, sizeof *page); }

Result<Program> Program::prepare(const Start& start, const WardenSetup& post, const std::vector<ProgramFd>& fds) {
  Program program;
  program.go_ = TRY(make_event());
  void* page = mmap(nullptr, sizeof(FailurePage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return Failure(system_error(errno, "map a page"));
  program.failure_page_.reset(static_cast<FailurePage*>(page));

  program.pid_ = TRY(bare_clone(0, post.join.unified.get()));
  if (program.pid_ == 0) {
    auto turned = turn_into_program(start, post, fds, program.go_);
    if (turned) {
      program.failure_page_.reset();  // by which the program could report a fault of the host
      post.interpreter->run(start);
    }
    Error error = std::move(turned.error());
    error.message = error.message.substr(0, sizeof(FailurePage) / 2);
    std::string frame;
    append_frame(frame, Fault{std::move(error)});
    program.failure_page_->size = frame.copy(program.failure_page_->frame.data(), program.failure_page_->frame.size());
    _exit(EXIT_FAILURE);
  }
  return program;
}

std::optional<Error> Program::failure() const {
  if (failure_page_->size == 0) return std::nullopt;
  std::string_view frame(failure_page_->frame.data(), failure_page_->size);
  const auto message = take_frame(frame).value_or(std::nullopt);
  const Fault* fault = message ? std::get_if<Fault>(&*message) : nullptr;
  return fault != nullptr ? fault->error : Error{.message = "cannot start the program"};
}

}  // namespace stockade
