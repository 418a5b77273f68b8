#include "sandbox/landlock/general_form.h"

#include <fcntl.h>
#include <sys/syscall.h>

namespace stockade::sandbox::landlock {

Call general_form(Call call) {
  constexpr auto here = static_cast<uint64_t>(AT_FDCWD);
  const auto [a, b, c, d, e, f] = call.arguments;
  const auto as = [&](long number, std::array<uint64_t, 6> arguments) {
    call.number = number;
    call.arguments = arguments;
    return call;
  };
  switch (call.number) {
    case SYS_faccessat: return as(SYS_faccessat2, {a, b, c});
    case SYS_fchmod: return as(SYS_fchmodat, {a, 0, b, AT_EMPTY_PATH});
    case SYS_fchmodat: return as(SYS_fchmodat, {a, b, c});
    case SYS_fchown: return as(SYS_fchownat, {a, 0, b, c, AT_EMPTY_PATH});
    case SYS_renameat: return as(SYS_renameat2, {a, b, c, d});
    case SYS_statfs:
    case SYS_truncate: return as(call.number, {here, a, b});
    case SYS_utimensat: return as(SYS_utimensat, {a, b, c, b == 0 ? AT_EMPTY_PATH : d});
#ifdef __x86_64__
    case SYS_access: return as(SYS_faccessat2, {here, a, b});
    case SYS_chmod: return as(SYS_fchmodat, {here, a, b});
    case SYS_chown: return as(SYS_fchownat, {here, a, b, c});
    case SYS_creat: return as(SYS_openat, {here, a, O_CREAT | O_WRONLY | O_TRUNC, b});
    case SYS_lchown: return as(SYS_fchownat, {here, a, b, c, AT_SYMLINK_NOFOLLOW});
    case SYS_link: return as(SYS_linkat, {here, a, here, b});
    case SYS_lstat: return as(SYS_newfstatat, {here, a, b, AT_SYMLINK_NOFOLLOW});
    case SYS_mkdir: return as(SYS_mkdirat, {here, a, b});
    case SYS_mknod: return as(SYS_mknodat, {here, a, b, c});
    case SYS_open: return as(SYS_openat, {here, a, b, c});
    case SYS_readlink: return as(SYS_readlinkat, {here, a, b, c});
    case SYS_rename: return as(SYS_renameat2, {here, a, here, b});
    case SYS_rmdir: return as(SYS_unlinkat, {here, a, AT_REMOVEDIR});
    case SYS_stat: return as(SYS_newfstatat, {here, a, b});
    case SYS_symlink: return as(SYS_symlinkat, {a, here, b});
    case SYS_unlink: return as(SYS_unlinkat, {here, a});
#endif
    default: return call;
  }
}

}  // namespace stockade::sandbox::landlock
