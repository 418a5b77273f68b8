#include "sandbox/warden/interception.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>
#include <unistd.h>

#include <bit>

#include "base/file.h"
#include "base/process.h"

namespace stockade::sandbox {
namespace {

// After an allocation the next one waits for as long as writing would have taken, within bounds. Space that
// the file seems to have already counts for less, but not for nothing, since the descriptor may yet be
// swapped.
Duration pause_after(const seccomp_notif& call) {
  const Bytes offset = call.data.args[2];
  const Bytes length = std::min<Bytes>(call.data.args[3], 1_GiB);
  struct stat file{};
  const std::string path = str("/proc/{}/fd/{}", call.pid, static_cast<int>(call.data.args[0]));
  const bool has_space = stat(path.c_str(), &file) == 0 && file.st_blocks * 512 >= file.st_size &&
                         std::cmp_less_equal(offset + call.data.args[3], file.st_size);
  return std::min<Duration>(Duration(length), has_space ? 10ms : 250ms);
}

// A memfd is memory, so the memory limit bounds what is really put in it.
bool enlarge_memfd(const seccomp_notif& call) {
  const auto descriptor = static_cast<int>(call.data.args[0]);
  const Fd file = open_file(str("/proc/{}/fd/{}", call.pid, descriptor), O_PATH).value_or(Fd());
  const std::string path = str("/proc/self/fd/{}", file.get());
  return read_link(path).value_or("").starts_with("/memfd:") &&
         truncate(path.c_str(), static_cast<off_t>(call.data.args[1])) == 0;
}

}  // namespace

// The architecture is not checked, since the program's own filter refuses a foreign one.
Result<Interception> Interception::install(Scratch scratch, bool hides_host_memory) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint32_t high_word_of_length = offsetof(seccomp_data, args) + 12;
  constexpr uint32_t no_call = UINT32_MAX - 1;
  auto code = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, hides_host_memory ? SYS_sysinfo : no_call, 4, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, scratch == Scratch::disk ? SYS_fallocate : no_call, 3, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ftruncate, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, high_word_of_length),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const Bytes memory = stockade::host_memory();
  const sock_fprog program{.len = code.size(), .filter = code.data()};
  const auto listen = [&](unsigned long flags) {
    const long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, &program);
    return own(listener, "intercept system calls");
  };
  // From Linux 5.19, a signal cannot interrupt a call that the warden has taken up.
  auto listener = listen(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
  if (!listener) listener = listen(0);
  return Interception(TRY(std::move(listener)), memory);
}

// The warden has no more rights than the program, so a process ID that was used again does no harm.
bool InterceptedCalls::tell_memory(const seccomp_notif& call) const {
  if (memory_ >= interception_->host_memory()) return false;
  timespec uptime{};
  std::ignore = clock_gettime(CLOCK_BOOTTIME, &uptime);
  struct sysinfo box{};
  box.uptime = uptime.tv_sec;
  box.totalram = box.freeram = memory_;
  box.procs = 1;
  box.mem_unit = 1;
  const iovec from{&box, sizeof box};
  const iovec to{std::bit_cast<void*>(call.data.args[0]), sizeof box};
  return process_vm_writev(static_cast<pid_t>(call.pid), &from, 1, &to, 1, 0) == sizeof box;
}

// Unless the call is `done`, the kernel goes on with it as usual. This fails only if the caller is gone.
void InterceptedCalls::respond(uint64_t id, bool done) const {
  seccomp_notif_resp response{.id = id, .flags = done ? 0 : uint32_t{SECCOMP_USER_NOTIF_FLAG_CONTINUE}};
  ioctl(interception_->listener(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void InterceptedCalls::watch(Poll& poll) const {
  if (interception_ != nullptr) poll.watch(interception_->listener());
  if (!held_.empty()) poll.wake_by(next_allocation_);
}

void InterceptedCalls::answer(const Poll& poll) {
  if (interception_ == nullptr) return;
  seccomp_notif call{};
  if (poll.ready(interception_->listener()) &&
      ioctl(interception_->listener(), SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) {
    if (call.data.nr == SYS_fallocate) {
      // Before Linux 5.19, a signal makes a held call start again, under a new ID.
      std::erase_if(held_, [&](const Allocation& held) { return held.thread == call.pid; });
      held_.push_back({call.id, call.pid, pause_after(call)});
    } else {
      respond(call.id, call.data.nr == SYS_sysinfo ? tell_memory(call) : enlarge_memfd(call));
    }
  }
  if (held_.empty() || Clock::now() < next_allocation_) return;
  respond(held_.front().id, false);
  next_allocation_ = Clock::now() + held_.front().pause;
  held_.pop_front();
}

}  // namespace stockade::sandbox
