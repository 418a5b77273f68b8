#include "sandbox/program/confine.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

namespace stockade::sandbox {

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

}  // namespace stockade::sandbox
