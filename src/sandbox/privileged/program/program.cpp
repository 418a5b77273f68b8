#include "sandbox/privileged/program/program.h"

#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/poll.h"
#include "base/process.h"
#include "base/step_timer.h"
#include "protocol/frame.h"

namespace stockade::sandbox {
namespace {

// A process is born in a v2 group where it can be, and joins the rest.
Result<void> join_cgroups(const CgroupFds& files) {
  for (const auto& [kind, file] : files) {
    if (kind == CgroupFile::members) TRY(sys(write(file.get(), "0", 1), "join the box's cgroup"));
  }
  return {};
}

Result<void> set_aslr(bool on) {
  if (personality(on ? 0 : unsigned{ADDR_NO_RANDOMIZE}) >= 0 || on) return {};
  return fail(ErrorKind::unsupported,
              "aslr: this runtime or its seccomp profile does not let it be turned off");
}

// Only here is the PATH known, since it may be an image's.
Words environment_of(const Start& start) {
  constexpr std::string_view key = "PATH=";
  Words environment = start.environment;
  for (std::string& variable : environment) {
    if (variable.starts_with(key) && !start.first_in_path.empty())
      variable.insert(key.size(), start.first_in_path + ':');
  }
  return environment;
}

Error exec_error(const std::string& command, int code) {
  if (code != ENOENT) return system_error(code, str("run {}", command), ErrorKind::command_not_executable);
  if (mentions(command, '/') && access(command.c_str(), F_OK) == 0) {
    return {ErrorKind::command_not_executable,
            str("cannot run {}: the box lacks its interpreter or loader", command),
            "Check a script's #! line (a CRLF ending breaks it), or bring the interpreter in with --ro."};
  }
  return {ErrorKind::command_not_found, str("cannot run {}: the box has no such command", command),
          "Check the name, or bring it in with --ro or --copy-in."};
}

// Order matters: the steps may need the privileges that the last gives up. It returns on the event `go`.
Result<void> confine(const Start& start, const ProgramSetup& setup, const std::vector<ProgramFd>& fds,
                     int go) {
  const Confinement& confinement = start.confinement;
  if (!confinement.takes_terminal) TRY(sys(setsid(), "start a session"));
  TRY(set_aslr(confinement.aslr));
  TRY(reset_signals());
  if (setup.cgroups != nullptr) TRY(join_cgroups(*setup.cgroups));
  if (setup.enter_box) TRY(setup.enter_box());
  TRY(set_affinity(start, setup.has_cpu_quota));
  const Fd moved_go = TRY(duplicate(go, highest_descriptor + 1));
  TRY(place_descriptors(fds, moved_go.get()));
  if (confinement.takes_terminal) TRY(take_terminal());
  TRY(set_rlimits(start, setup.counts_processes));
  TRY(drop_privileges(setup.user));

  Poll released;
  released.watch(moved_go.get());
  return released.wait();
}

// Returns on failure, or if the interpreter in this process is to be the program.
Result<void> execute(const Start& start, const Interpreter* interpreter) {
  TRY(open_redirects(start));
  TRY(as_invalid(sys(chdir(start.workdir.c_str()), "enter the working directory {}", start.workdir)));
  if (interpreter != nullptr && interpreter->can_run(start)) {
    TRY(sys(prctl(PR_SET_DUMPABLE, 1), "give the program its own /proc files"));  // as an exec would
    return load_filter(start.filter);
  }

  const std::vector<char*> arguments = c_strings(start.command);
  const Words variables = environment_of(start);
  std::vector<char*> environment = c_strings(variables);
  environ = environment.data();  // execvp looks for PATH there
  TRY(load_filter(start.filter));
  if (const auto size = start.confinement.address_space) TRY(limit_address_space(*size));
  (start.searches_path ? execvp : execv)(arguments.front(), arguments.data());
  return Failure(exec_error(start.command.front(), errno));
}

}  // namespace

struct Program::FailurePage {
  size_t size;
  std::array<char, 4088> frame;
};

void Program::Unmap::operator()(FailurePage* page) const { munmap(page, sizeof *page); }

Result<Program> Program::prepare(const Start& start, const ProgramSetup& setup,
                                 const std::vector<ProgramFd>& fds) {
  Program program;
  program.go_ = TRY(make_event());
  void* page = mmap(nullptr, sizeof(FailurePage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return Failure(system_error(errno, "map a page"));
  program.failure_page_.reset(static_cast<FailurePage*>(page));

  program.pid_ =
      TRY(bare_clone(0, setup.cgroups != nullptr ? fd_of(*setup.cgroups, CgroupFile::folder) : -1));
  if (program.pid_ == 0) {
    auto ready = confine(start, setup, fds, program.go_.get());
    if (ready) ready = execute(start, setup.interpreter);
    if (ready) {
      program.failure_page_.reset();  // by which the program could report a fault of the host
      setup.interpreter->run(start);
    }
    Error error = std::move(ready.error());
    error.message = error.message.substr(0, sizeof(FailurePage) / 2);
    std::string frame;
    append_frame(frame, Fault{std::move(error)});
    program.failure_page_->size =
        frame.copy(program.failure_page_->frame.data(), program.failure_page_->frame.size());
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

Result<PreparedCommand> prepare_command(Link& owner, const Start& start, const ProgramSetup& setup,
                                        const SpoolFolder& spool) {
  const StepTimer timer("warden: make the streams and the program's process");
  const auto has_no_number = [](const Stream& stream) { return stream.descriptors.empty(); };
  if (start.command.empty() || std::ranges::any_of(start.streams, has_no_number))
    return fail(ErrorKind::protocol_violation, "a run was started without a command or its streams");

  std::vector<ProgramFd> fds;
  std::vector<StreamEnd> ends;
  Streams identities;
  for (const Stream& stream : start.streams) {
    fds.push_back(
        {TRY(open_stream(stream, owner, setup.user, spool, ends.emplace_back())), stream.descriptors});
    if (const auto status = lstat_at("", fds.back().end.get()))
      identities.emplace(status->st_dev, status->st_ino);
  }
  std::vector<Fd> listeners;
  listeners.reserve(start.listeners.size());
  for (const Address& address : start.listeners)  // a port below 1024 takes privileges
    listeners.push_back(address.path.empty() ? TRY(as_invalid(listen_at(address))) : Fd());
  Program program = TRY(Program::prepare(start, setup, fds));
  return PreparedCommand{std::move(program), std::move(ends), std::move(identities), std::move(listeners)};
}

}  // namespace stockade::sandbox
