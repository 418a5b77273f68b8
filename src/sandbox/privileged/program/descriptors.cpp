// The descriptors and the terminal that a program starts with.
#include "sandbox/privileged/program/confine.h"

#include <unistd.h>

#include <csignal>

#include "base/file.h"

namespace stockade::sandbox {

Result<void> place_descriptors(std::vector<ProgramFd> fds, int kept) {
  std::vector<int> placed;
  for (const ProgramFd& each : fds) std::ranges::copy(each.descriptors, std::back_inserter(placed));
  const int above = placed.empty() ? 0 : std::ranges::max(placed) + 1;

  std::vector<int> copies;  // out of the way, so that no end is overwritten before it is placed
  copies.reserve(fds.size());
  for (ProgramFd& each : fds) {
    const int end = each.end.release();  // its number may be given to another
    copies.push_back(end >= above ? end : TRY(duplicate(end, above)).release());
  }
  for (size_t i = 0; i < fds.size(); ++i) {
    for (const int number : fds[i].descriptors)
      TRY(sys(dup2(copies[i], number), "connect descriptor {}", number));
  }
  placed.push_back(kept);
  return close_all_except(std::move(placed));
}

Result<void> send_command(Link& child, const Start& start, std::vector<ProgramFd> fds) {
  std::vector<int> ends;
  ends.reserve(fds.size());
  for (const ProgramFd& each : fds) ends.push_back(each.end.get());
  TRY(child.send_with(start, ends));
  fds.clear();  // the program must hold the only copies
  return {};
}

Result<void> take_streams(Link& warden, const Start& start) {
  std::vector<ProgramFd> fds;
  fds.reserve(start.streams.size());
  for (const Stream& stream : start.streams)
    fds.push_back({TRY(warden.take_descriptor()), stream.descriptors});
  return place_descriptors(std::move(fds), warden.fd());
}

Result<void> open_redirects(const Start& start) {
  if (start.redirects.empty()) return {};
  TRY(sys(chdir(start.workspace.c_str()), "enter {}", start.workspace));
  for (const auto& [descriptor, path] : start.redirects) {
    const int flags = descriptor == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;
    const Fd file =
        TRY(as_invalid(path.empty() ? duplicate(STDOUT_FILENO) : open_file(path, flags, AT_FDCWD, 0666)));
    TRY(sys(dup2(file.get(), descriptor), "connect descriptor {}", descriptor));
  }
  return {};
}

Result<void> take_terminal() {
  TRY(sys(setpgid(0, 0), "start a process group"));
  std::ignore = std::signal(SIGTTOU, SIG_IGN);  // which a job in the background gets for asking
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && tcsetpgrp(fd, getpid()) != 0;) ++fd;
  std::ignore = std::signal(SIGTTOU, SIG_DFL);
  return {};
}

}  // namespace stockade::sandbox
