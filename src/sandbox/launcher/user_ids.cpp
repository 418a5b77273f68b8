#include "sandbox/launcher/user_ids.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "base/file.h"
#include "base/path.h"
#include "base/poll.h"
#include "base/process.h"

namespace stockade {
namespace {

constexpr uint32_t id_in_user_namespace = 1000;

// Byte N of this empty file is locked while ID N is in use. The kernel unlocks it however the holder ends.
Result<bool> try_lease(const Fd& leases, uint32_t id) {
  const struct flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = id, .l_len = 1};
  const int locked = fcntl(leases.get(), F_OFD_SETLK, &byte);
  if (locked < 0 && errno == EAGAIN) return false;
  return TRY(sys(locked, "lease a user ID")) == 0;
}

// The launcher of its last run may still be on its way out.
Result<UserIds> lease_own_id(const Fd& leases, const IdRange& range, const Bare& bare) {
  const uint32_t id = range.first + (bare.serial % range.count);
  for (const auto deadline = Clock::now() + 5s; !TRY(try_lease(leases, id));
       std::this_thread::sleep_for(100us)) {
    if (Clock::now() > deadline) return fail(ErrorKind::host_busy, "another box is running as user {}", id);
  }
  return UserIds{.uid = id, .gid = bare.group.value_or(id)};
}

Result<UserIds> lease_any_id(const Fd& leases, const IdRange& range, Role role) {
  for (uint32_t id = range.first; id - range.first < range.count; ++id) {
    if (suits(role, id) && TRY(try_lease(leases, id))) return UserIds{.uid = id, .gid = id};
  }
  return Failure({ErrorKind::host_busy, str("all {} user IDs for boxes are in use", range.count),
                  "Try again, or raise id_count in the configuration."});
}

Result<UidLease> lease_id(const IdRange& range, const NativePlan& plan, const std::string& lease_file) {
  Fd leases =
      TRY(with_kind(ErrorKind::setup_failed, open_file(lease_file, O_RDWR | O_CREAT | O_NOFOLLOW, AT_FDCWD, 0600),
             str("Make {} writable; in a container, mount a tmpfs there.", parent_of(lease_file))));
  if (const auto file = lstat_at("", leases.get()); !file || file->st_uid != geteuid())
    return Failure({ErrorKind::setup_failed, str("{} is another user's", lease_file), "Remove it."});
  const UserIds identity =
      TRY(plan.bare ? lease_own_id(leases, range, *plan.bare) : lease_any_id(leases, range, plan.role));
  return UidLease{identity, std::move(leases)};
}

Result<void> enter_user_namespace() {
  const std::string uid_map = str("{} {} 1", id_in_user_namespace, geteuid());
  const std::string gid_map = str("{} {} 1", id_in_user_namespace, getegid());
  TRY(sys(unshare(CLONE_NEWUSER), "make a user namespace"));
  TRY(write_setting("/proc/self/setgroups", "deny"));
  TRY(write_setting("/proc/self/uid_map", uid_map));
  return write_setting("/proc/self/gid_map", gid_map);
}

Result<void> run_mapper(const char* mapper, pid_t launcher, uint32_t own, uint32_t first,
                        const IdRange& ids) {
  std::vector<std::string> command{mapper};
  for (const uint32_t number : {static_cast<uint32_t>(launcher), 0U, own, 1U, ids.first, first, ids.count})
    command.push_back(str("{}", number));
  if (TRY(Process::spawn({std::move(command)})).wait() != 0) return invalid("it refused");
  return {};
}

// The launcher becomes root of a namespace that has the range too. Only the system's setuid helpers may map
// that, and only from outside.
Result<Process> start_mapper(const IdRange& ids, const Subordinates& on_host, const Fd& unshared) {
  const pid_t launcher = getpid();
  Process mapper = TRY(Process::clone(0));
  if (!mapper.is_child()) return mapper;
  const bool mapped = ready_within(1min, unshared.get()) &&
                      run_mapper("newuidmap", launcher, geteuid(), on_host.uid, ids) &&
                      run_mapper("newgidmap", launcher, getegid(), on_host.gid, ids);
  _exit(mapped ? EXIT_SUCCESS : EXIT_FAILURE);
}

std::string namespace_remedy() {
  if (read_setting("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1") {
    return "AppArmor restricts user namespaces here: load the profile for stockade-warden as "
           "docs/hosts.md shows, or run as root.";
  }
  if (read_setting("/proc/sys/kernel/unprivileged_userns_clone") == "0") {
    return "Set the sysctl kernel.unprivileged_userns_clone to 1, or run as root.";
  }
  return "Allow user namespaces or run as root. A container needs CAP_SYS_ADMIN, and seccomp and AppArmor "
         "profiles that allow mounts.";
}

// Here ENOSPC is a limit on the number of namespaces, and not a full disk.
template <class T>
Result<T> explained(Result<T> result) {
  if (!result && (!result.error().retryable() || result.error().code == ENOSPC)) {
    result.error().kind = ErrorKind::isolation_unavailable;
    result.error().remedy =
        result.error().code == ENOSPC
            ? "Raise the user.max_*_namespaces sysctls; user.max_user_namespaces is often 0."
            : namespace_remedy();
  }
  return result;
}

}  // namespace

Result<UidLease> lease_user_id(const NativePlan& plan) {
  if (plan.ids && plan.subordinates) {
    const std::string lease_file = str("{}/stockade-{}.ids", plan.state_folder, geteuid());
    const Fd unshared = TRY(make_event());
    Process mapper = TRY(start_mapper(*plan.ids, *plan.subordinates, unshared));
    TRY(explained(sys(unshare(CLONE_NEWUSER), "make a user namespace")));
    signal_event(unshared.get());
    if (mapper.wait() == 0) return lease_id(*plan.ids, plan, lease_file);
    return Failure({ErrorKind::isolation_unavailable, "newuidmap or newgidmap is missing, or refused",
                    "Install the package uidmap, and check /etc/subuid and /etc/subgid. Or run as root."});
  }
  if (plan.ids) return lease_id(*plan.ids, plan, "/run/stockade.ids");
  TRY(explained(enter_user_namespace()));
  return UidLease{{.uid = id_in_user_namespace, .gid = id_in_user_namespace, .keeps_groups = true}};
}

Result<void> enter_lasting_namespaces() {
  TRY(explained(sys(unshare(CLONE_NEWNS | CLONE_NEWUTS), "make namespaces")));
  TRY(explained(sys(sethostname(box_name.data(), box_name.size()), "name the box")));
  TRY(explained(sys(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr),
                    "keep the box's mounts from the host")));
  return {};
}

Result<void> enter_empty_network() {
  TRY(explained(sys(unshare(CLONE_NEWNET), "make a network namespace")));
  return {};
}

// The first number of an interface's line is the bytes that it has received.
bool was_loopback_used(int host_proc) {
  const std::string table = read_setting("thread-self/net/dev", host_proc);
  return std::ranges::none_of(split(table, '\n'), [](std::string_view line) {
    const auto fields = split(line, ' ');
    return fields.size() > 1 && fields[0] == "lo:" && fields[1] == "0";
  });
}

Result<void> raise_loopback() {
  const Fd control = TRY(own(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket"));
  ifreq request{.ifr_ifrn = {.ifrn_name = "lo"},
                .ifr_ifru = {.ifru_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING}};
  TRY(with_kind(ErrorKind::isolation_unavailable,
         sys(ioctl(control.get(), SIOCSIFFLAGS, &request), "bring up the loopback interface"),
         "In a container this needs CAP_NET_ADMIN."));
  return {};
}

}  // namespace stockade
