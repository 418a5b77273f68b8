// The steps that confine a program's process. Each kernel facility has a source file of its own.
#pragma once

#include <sys/types.h>

#include "base/process.h"
#include "protocol/link.h"

namespace stockade::sandbox {

// Without a CPU quota, the nearest thing to the limit is a few processors.
Result<void> set_affinity(const Start& start, bool has_cpu_quota);

// The program's end of a stream, and the numbers that it has there.
struct ProgramFd {
  Fd end;
  std::vector<int> descriptors;
};

// Gives each end its numbers, and closes every other descriptor but `kept`.
Result<void> place_descriptors(std::vector<ProgramFd> fds, int kept);

// A warden sends a command with its descriptors to a fork server's child, which places those of the streams.
Result<void> send_command(Link& child, const Start& start, std::vector<ProgramFd> fds);
Result<void> take_streams(Link& warden, const Start& start);

// As the box's user. Opening a FIFO waits for its other end.
Result<void> open_redirects(const Start& start);

// Makes the caller the foreground job of the terminal that its standard streams have.
Result<void> take_terminal();

// Sets the calling process's resource limits, and reads them back. `count_processes` keeps the process limit
// by RLIMIT_NPROC, for a box without a pids cgroup.
Result<void> set_rlimits(const Start& start, bool count_processes);

// This comes just before the exec, since it may leave no room to allocate.
Result<void> limit_address_space(Bytes size);

// Where there are no cgroups to tell the processes of one command from another's, each inherits a number in a
// limit that the kernel no longer uses.
Result<void> set_process_mark(uint32_t serial);
ProcessMark process_mark(uint32_t serial);

// Loads a seccomp filter, which is classic BPF, and checks that it has an effect.
Result<void> load_filter(const std::string& filter);

// The same for one that hands calls to the warden.
Result<Fd> load_filter_with_listener(const std::string& filter);

// Returns the listener for the calls of warden/interception.h, from the calling thread and all that it
// starts. The caller itself must no longer make them. It fails under gVisor, and under another listener.
Result<Fd> intercept_calls(Scratch scratch, bool hides_host_memory);

struct UserIds {
  uid_t uid = 0;
  gid_t gid = 0;
  bool keeps_groups = false;  // an ordinary user cannot give up their own
};

// Must come before `drop_privileges`. It matters only to an exec, so a launcher does it once for its box.
Result<void> limit_bounding_set(CapabilitySet kept = 0);

// Gives up every other capability, and reads back that it is gone.
Result<void> keep_capabilities(CapabilitySet kept);

// Gives up every privilege for good, and reads back that it is gone.
Result<void> drop_privileges(const UserIds& user);

// The same for a fork server, which keeps CAP_CHECKPOINT_RESTORE in order to choose the next process ID.
Result<void> drop_privileges_but_choosing_pids(const UserIds& user);

// In a box that has a root user: becomes the command's user, as the box's own /etc/passwd and /etc/group have
// it, and gives the command that user's home.
Result<void> switch_user(Start& start);

}  // namespace stockade::sandbox
