#include "sandbox/container/pod.h"

#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "base/file.h"
#include "base/path.h"
#include "protocol/relay.h"

namespace stockade::sandbox {
namespace {

// For an owner that died before it came. The Pod's deadline may be hours away.
constexpr Duration longest_wait = 2min;

// Each costs the relay's container some kernel memory.
constexpr uint64_t most_processes_tried = 1100;

struct AbstractSocket {
  Fd socket;
  sockaddr_un address{.sun_family = AF_UNIX};

  const sockaddr* generic() const { return reinterpret_cast<const sockaddr*>(&address); }
};

Result<AbstractSocket> abstract_socket(std::string_view name) {
  AbstractSocket made{TRY(own(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"))};
  name.copy(&made.address.sun_path[1], name.size());  // an abstract name
  return made;
}

Result<Fd> listen_as(std::string_view name) {
  AbstractSocket made = TRY(abstract_socket(name));
  TRY(sys(bind(made.socket.get(), made.generic(), sizeof made.address), "listen for the {}", name));
  TRY(sys(listen(made.socket.get(), 1), "listen for the {}", name));
  return std::move(made.socket);
}

Result<Fd> accept_one(const Fd& listener) {
  if (!ready_within(longest_wait, listener.get())) return fail(ErrorKind::box_lost, "the owner never came");
  return own(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK), "accept a connection");
}

Result<Fd> connect_to(std::string_view name) {
  for (const auto end = Clock::now() + longest_wait; Clock::now() < end; std::this_thread::sleep_for(10ms)) {
    AbstractSocket made = TRY(abstract_socket(name));
    if (connect(made.socket.get(), made.generic(), sizeof made.address) == 0) return std::move(made.socket);
  }
  return fail(ErrorKind::runtime_failed, "the warden did not start in its Pod");
}

// A node may limit the processes of each Pod, and no container can see that limit. A box that met it would
// pass for the victim of a full host. So the relay first takes as many places, with children that have ended.
Result<void> check_room_for(uint64_t processes) {
  alignas(16) static std::array<char, 16_KiB> stack;
  const uint64_t wanted = std::min(processes, most_processes_tried);
  uint64_t made = 0;
  while (made < wanted &&
         clone([](void*) { return 0; }, stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, nullptr) > 0)
    ++made;
  while (wait(nullptr) > 0) {
  }
  if (made == wanted) return {};
  return fail(ErrorKind::limit_unenforceable, "the Pod has room for {} processes, not {}", made, processes)
      .advise("Lower --processes, raise the kubelet's podPidsLimit, or pass --waive processes.");
}

}  // namespace

Result<void> prepare_pod(std::span<const std::string> folders) {
  const Fd tools = TRY(open_folder(std::string(pod_tools)));
  TRY(create_file(std::string(warden_file), TRY(read_file("/proc/self/exe")), tools.get(), 0555));

  const Fd store = TRY(open_folder(std::string(pod_store)));
  for (const std::string_view name : {store_mount_point, stored_inputs, stored_streams})
    TRY(descend(store.get(), name, 0755));
  TRY(create_file(std::string(termination_log), "", store.get()));

  const Fd root = TRY(open_folder("/"));
  for (const std::string& folder : folders) TRY(descend(root.get(), folder, 0755));
  return {};
}

Result<void> note_images_user() {
  // With a group of its own, a user would lose the others that /etc/group gives it.
  const std::string user = str("{}", geteuid());
  const bool has_own_group = !mentions(read_setting("/etc/passwd"), str(":{}:{}:", geteuid(), getegid()));
  return create_file(path_from(tools_folder, images_user_file),
                     has_own_group ? str("{}:{}", user, getegid()) : user);
}

Result<void> wait_for_warden() {
  TRY(read_all(TRY(connect_to("waiter")).get()));
  return {};
}

Result<void> relay_to_warden(uint64_t processes) {
  Fd warden = TRY(connect_to("relay"));
  if (auto room = check_room_for(processes); !room) {
    warden.release();  // open until our end, or the Pod could be gone before the owner has heard why
    return room;
  }
  return join_to_own_streams(std::move(warden));
}

Result<PodStreams> accept_relay() {
  const Fd for_relay = TRY(listen_as("relay"));
  const Fd for_waiter = TRY(listen_as("waiter"));
  Fd waiter = TRY(accept_one(for_waiter));
  return PodStreams{TRY(accept_one(for_relay)), std::move(waiter)};
}

}  // namespace stockade::sandbox
