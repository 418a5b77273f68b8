// Whether a sleeping thread waits for one of its run's streams, from the system call that /proc shows it in.
#include "sandbox/warden/thread_scan.h"

#include <poll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>

#include "base/file.h"
#include "base/text.h"

namespace stockade::sandbox {
namespace {

struct Wait {
  std::vector<int> descriptors;
  bool has_timeout = false;
};

class BlockedCall {
 public:
  BlockedCall(const std::string& thread, int proc, const std::vector<std::string_view>& words)
      : thread_(&thread), proc_(proc) {
    for (size_t i = 0; i < arguments_.size() && i + 1 < words.size(); ++i) {
      const std::string_view digits = words[i + 1].substr(words[i + 1].find('x') + 1);
      std::from_chars(digits.begin(), digits.end(), arguments_.at(i), 16);
    }
  }

  Wait wait_in(uint64_t call) const {
    switch (call) {
      case SYS_read:
      case SYS_readv:
      case SYS_write:
      case SYS_writev:
      case SYS_vmsplice: return {{int_argument(0)}};
      case SYS_sendfile: return {{int_argument(0), int_argument(1)}};
      case SYS_splice: return {{int_argument(0), int_argument(2)}};
#ifdef SYS_poll
      case SYS_poll: return {polled(), int_argument(2) >= 0};
      case SYS_select: return {selected(), arguments_[4] != 0};
      case SYS_epoll_wait:
#endif
      case SYS_epoll_pwait: return {in_epoll(), int_argument(3) >= 0};
      case SYS_epoll_pwait2: return {in_epoll(), arguments_[3] != 0};
      case SYS_ppoll: return {polled(), arguments_[2] != 0};
      case SYS_pselect6: return {selected(), arguments_[4] != 0};
      default: return {};
    }
  }

 private:
  // A program that waits for more than this many is not asked about the rest.
  static constexpr size_t most_descriptors = 64;

  int int_argument(size_t index) const { return static_cast<int>(arguments_.at(index)); }

  template <class Item>
  std::vector<Item> read_array(uint64_t address, size_t count) const {
    std::vector<Item> items(count);
    const Fd memory = open_file(*thread_ + "/mem", O_RDONLY, proc_).value_or(Fd());
    const ssize_t size = pread(memory.get(), items.data(), count * sizeof(Item), static_cast<off_t>(address));
    items.resize(static_cast<size_t>(std::max<ssize_t>(size, 0)) / sizeof(Item));
    return items;
  }

  std::vector<int> polled() const {
    std::vector<int> found;
    for (const pollfd& each : read_array<pollfd>(arguments_[0], std::min(arguments_[1], most_descriptors)))
      found.push_back(each.fd);
    return found;
  }

  std::vector<int> selected() const {
    std::vector<int> found;
    for (const uint64_t set : {arguments_[1], arguments_[2]}) {
      for (const uint64_t bits : read_array<uint64_t>(set, 1)) {
        for (unsigned fd = 0; fd < std::min(arguments_[0], most_descriptors); ++fd) {
          if (((bits >> fd) & 1U) != 0) found.push_back(static_cast<int>(fd));
        }
      }
    }
    return found;
  }

  std::vector<int> in_epoll() const {
    std::vector<int> found;
    const std::string lines = read_setting(str("{}/fdinfo/{}", *thread_, int_argument(0)), proc_);
    for (const std::string_view line : split(lines, '\n')) {
      if (!line.starts_with("tfd:") || found.size() == most_descriptors) continue;
      const std::string_view rest = trim(line.substr(4));
      if (const auto fd = to_number(rest.substr(0, rest.find(' ')))) found.push_back(static_cast<int>(*fd));
    }
    return found;
  }

  const std::string* thread_;
  int proc_;
  std::array<uint64_t, 6> arguments_{};
};

}  // namespace

StreamWait stream_wait_of(const std::string& thread, int proc, const Streams& streams) {
  const std::string line = read_setting(thread + "/syscall", proc);
  const auto words = split(line, ' ');
  const auto call = words.empty() ? std::nullopt : to_number(words.front());
  if (!call) return StreamWait::indefinite;
  const Wait wait = BlockedCall(thread, proc, words).wait_in(*call);
  const bool on_stream = std::ranges::any_of(wait.descriptors, [&](int fd) {
    struct stat file{};
    return fstatat(proc, str("{}/fd/{}", thread, fd).c_str(), &file, 0) == 0 &&
           streams.contains({file.st_dev, file.st_ino});
  });
  if (!on_stream) return StreamWait::none;
  return wait.has_timeout ? StreamWait::with_timeout : StreamWait::indefinite;
}

}  // namespace stockade::sandbox
