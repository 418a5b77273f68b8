#include "sandbox/warden/bare_process.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"

namespace stockade {
namespace {

// The warden still needs the real one.
Result<void> cover_proc() {
  TRY(sys(unshare(CLONE_NEWNS), "copy the box's mounts"));
  TRY(sys(mount("none", "/proc", "tmpfs", MS_RDONLY | MS_NOSUID | MS_NODEV, "mode=755"), "hide /proc"));
  return {};
}

Result<void> bind_memory(const std::vector<uint32_t>& nodes) {
  cpu_set_t wanted{};  // the same kind of mask
  cpu_set_t allowed{};
  syscall(SYS_get_mempolicy, nullptr, &allowed, CPU_SETSIZE, nullptr, MPOL_F_MEMS_ALLOWED);
  const bool one_node = errno == ENOSYS;
  if (one_node) CPU_SET(0, &allowed);
  for (const uint32_t node : nodes) {
    if (!CPU_ISSET(node, &allowed)) return invalid("memory node {} is not available here", node);
    CPU_SET(node, &wanted);
  }
  if (!one_node) TRY(sys(syscall(SYS_set_mempolicy, MPOL_BIND, &wanted, CPU_SETSIZE), "choose memory nodes"));
  return {};
}

Result<void> take_terminal() {
  TRY(sys(setpgid(0, 0), "start a process group"));
  std::ignore = std::signal(SIGTTOU, SIG_IGN);  // which a job in the background gets for asking
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && tcsetpgrp(fd, getpid()) != 0;) ++fd;
  std::ignore = std::signal(SIGTTOU, SIG_DFL);
  return {};
}

}  // namespace

Result<void> furnish_bare(const Bare& bare) {
  if (!bare.has_proc) TRY(cover_proc());
  errno = 0;
  if (!bare.memory_nodes.empty()) TRY(bind_memory(bare.memory_nodes));
  return bare.takes_terminal ? take_terminal() : Result<void>();
}

Result<void> redirect(const Start& start) {
  if (start.redirects.empty()) return {};
  TRY(sys(chdir(start.workspace.c_str()), "enter {}", start.workspace));
  // The warden's descriptors may take up all that the limit on open files allows.
  std::vector<int> kept;
  kept.reserve(start.streams.size());
  for (const Stream& stream : start.streams) kept.push_back(stream.descriptors.front());
  TRY(close_all_except(std::move(kept)));
  for (const auto& [descriptor, path] : start.redirects) {
    const int flags = descriptor == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;
    const Fd file = TRY(with_kind(ErrorKind::invalid_request,
                           path.empty() ? duplicate(STDOUT_FILENO) : open_file(path, flags, AT_FDCWD, 0666)));
    TRY(sys(dup2(file.get(), descriptor), "connect descriptor {}", descriptor));
  }
  return {};
}

Result<void> limit_address_space(const Bare& bare) {
  if (!bare.address_space) return {};
  const rlimit limit{*bare.address_space, *bare.address_space};
  TRY(with_kind(ErrorKind::limit_unenforceable, sys(setrlimit(RLIMIT_AS, &limit), "limit the address space")));
  return {};
}

}  // namespace stockade
