#include "sandbox/program/program.h"

#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/poll.h"
#include "base/process.h"
#include "protocol/frame.h"

namespace stockade::sandbox {
namespace {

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

// Order matters: each step before the last may need the privileges that it gives up. It returns once the
// warden has signalled `go`.
Result<void> confine(const Start& start, const ProgramSetup& setup, const std::vector<ProgramFd>& fds,
                     int go) {
  const Confinement& confinement = start.confinement;
  if (!confinement.takes_terminal) TRY(sys(setsid(), "start a session"));
  TRY(set_aslr(confinement.aslr));
  TRY(reset_signals());
  TRY(setup.enter_box());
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

  program.pid_ = TRY(bare_clone(0, setup.cgroup));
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

}  // namespace stockade::sandbox
