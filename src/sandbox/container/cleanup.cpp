#include "sandbox/container/cleanup.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "base/tree.h"

namespace stockade::sandbox {
namespace {

// An access control list is one of these too. The security.* ones are the host's.
Result<void> remove_attributes(int folder) {
  const ssize_t size = flistxattr(folder, nullptr, 0);
  if (size <= 0) return {};
  std::string all(static_cast<size_t>(size), '\0');
  TRY(sys(flistxattr(folder, all.data(), all.size()), "list a folder's attributes"));
  for (const std::string_view name : split(all, '\0')) {
    if (!name.starts_with("security.")) TRY(sys(fremovexattr(folder, name.begin()), "remove {}", name));
  }
  return {};
}

// What else an owner can set on a folder: its flags, its project and its generation.
std::string markings_of(int folder) {
  std::string markings;
  for (const unsigned long request : {FS_IOC_GETFLAGS, FS_IOC_FSGETXATTR, FS_IOC_GETVERSION}) {
    std::array<char, sizeof(fsxattr)> answer{};
    if (ioctl(folder, request, answer.data()) == 0) markings.append(answer.data(), answer.size());
  }
  return markings;
}

// The lines of a table in /proc, without its heading.
Words rows_of(const std::string& path) {
  const std::string table = read_setting(path);
  const auto lines = split(table, '\n');
  return lines.empty() ? Words() : Words(lines.begin() + 1, lines.end());
}

Result<void> remove_objects(std::string_view kind, int (*remove)(int id)) {
  for (const std::string& row : rows_of(str("/proc/sysvipc/{}", kind))) {
    const auto fields = split(row, ' ');
    const auto id = fields.size() > 1 ? to_number(fields[1]) : std::nullopt;
    TRY(sys(remove(static_cast<int>(id.value_or(INT_MAX))), "remove a System V {} object", kind));
  }
  return {};
}

}  // namespace

Result<ScratchFolder> ScratchFolder::open(const std::string& path, mode_t mode) {
  ScratchFolder scratch;
  scratch.folder_ = TRY(open_folder(path));
  scratch.mode_ = mode;
  scratch.markings_ = markings_of(scratch.fd());
  TRY(scratch.restore());
  return scratch;
}

Result<void> ScratchFolder::restore() const {
  TRY(sys(fchmod(fd(), mode_), "set the mode of scratch"));
  return remove_attributes(fd());
}

Result<void> ScratchFolder::clear() const {
  TRY(restore());
  TRY(empty_folder(fd(), Locked::unlock));
  TRY(sys(futimens(fd(), nullptr), "set the times of scratch"));
  if (markings_of(fd()) != markings_) return fail(ErrorKind::setup_failed, "scratch has been marked");
  return {};
}

bool can_list_ipc() { return is_folder("/proc/sysvipc") && is_folder("/dev/mqueue"); }

Result<void> clear_ipc() {
  TRY(remove_objects("shm", [](int id) { return shmctl(id, IPC_RMID, nullptr); }));
  TRY(remove_objects("sem", [](int id) { return semctl(id, 0, IPC_RMID); }));
  TRY(remove_objects("msg", [](int id) { return msgctl(id, IPC_RMID, nullptr); }));
  const auto queues = open_folder("/dev/mqueue");
  return queues ? empty_folder(queues->get()) : Result<void>();
}

bool may_have_lingering_connections() {
  if (!can_list_ipc()) return true;  // gVisor lists only the sockets that are open
  return !rows_of("/proc/net/tcp").empty() || !rows_of("/proc/net/tcp6").empty();
}

}  // namespace stockade::sandbox
