// The processes that an agent has left running, and the ports on which they listen.
#include "sandbox/helpers/helpers.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <ranges>
#include <set>

#include "base/file.h"
#include "base/poll.h"
#include "base/process.h"
#include "protocol/relay.h"

namespace stockade::sandbox {
namespace {

// A server that was started in the agent's last moment needs time before it listens.
constexpr Duration longest_settling = 10s;
constexpr Duration quiet_without_port = 2s;
constexpr Duration quiet_with_port = 200ms;

struct OtherProcesses {
  Words ids;
  bool are_busy = false;
};

OtherProcesses other_processes() {
  OtherProcesses others;
  const Fd proc = open_folder("/proc").value_or(Fd());
  for_each_process(proc.get(), {}, [&](const Words& threads) {
    bool is_alive = false;
    for (const std::string& thread : threads) {
      const std::string stat = read_setting(thread + "/stat", proc.get());
      const auto fields = fields_of_stat(stat);
      if (fields.empty() || fields[0] == "Z" || thread == str("{}", getpid())) continue;
      is_alive = true;
      others.are_busy = others.are_busy || fields[0] == "R" || fields[0] == "D";
    }
    if (is_alive) others.ids.push_back(threads.front());
  });
  return others;
}

std::set<std::string> open_files_of(const Words& processes) {
  std::set<std::string> files;
  for (const std::string& id : processes) {
    const Fd folder = open_folder(str("/proc/{}/fd", id)).value_or(Fd());
    for (const std::string& name : list_folder(folder.get()).value_or(Words()))
      files.insert(read_link(name, folder.get()).value_or(""));
  }
  return files;
}

uint32_t from_hex(std::string_view digits) {
  uint32_t value = 0;
  std::from_chars(digits.begin(), digits.end(), value, 16);
  return value;
}

// A line has a serial, ADDRESS:PORT, the peer, the state, and as its tenth field the socket's inode.
Ports listening_ports(const Words& processes, bool only_own) {
  const auto own = only_own ? open_files_of(processes) : std::set<std::string>();
  Ports ports;
  for (const bool is_ipv6 : {false, true}) {
    const std::string table = read_file(is_ipv6 ? "/proc/net/tcp6" : "/proc/net/tcp").value_or("");
    for (const std::string_view line : split(table, '\n')) {
      const auto fields = split(line, ' ');
      if (fields.size() < 10 || fields[3] != "0A" ||
          (only_own && !own.contains(str("socket:[{}]", fields[9]))))
        continue;
      const std::string_view address = fields[1].substr(0, fields[1].find(':'));
      Port port{static_cast<uint16_t>(from_hex(fields[1].substr(address.size() + 1))),
                ntohl(from_hex(address.substr(address.size() - 8))), is_ipv6};
      if (port.host != 1)
        port.is_ipv6 = is_ipv6 && port.host == 0;  // else it is ::1, or an IPv4-mapped address
      if (port.host == 1) port.host = INADDR_LOOPBACK;
      if (!contains(ports | std::views::transform(&Port::number), port.number)) ports.push_back(port);
    }
  }
  return ports;
}

template <class Address>
Result<Fd> connect_to_address(int family, const Address& address) {
  Fd server = TRY(own(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  TRY(sys(connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect"));
  TRY(make_nonblocking(server.get()));
  return server;
}

}  // namespace

Result<void> kill_others() {
  for (const auto deadline = Clock::now() + 1min; !other_processes().ids.empty(); ready_within(1ms, -1)) {
    kill(-1, SIGKILL);
    if (Clock::now() > deadline) return fail(ErrorKind::box_lost, "some processes do not die");
    if (geteuid() != 0 && std::ranges::none_of(other_processes().ids, [](const std::string& id) {
          return kill(static_cast<pid_t>(to_number(id).value_or(1)), 0) == 0;
        }))
      break;  // the warden ends those of other users
  }
  return {};
}

Result<Ports> suspend(bool only_own) {
  const auto began = Clock::now();
  Ports ports;
  for (auto busy_at = began; Clock::now() < began + longest_settling; ready_within(10ms, -1)) {
    const OtherProcesses others = other_processes();
    if (others.ids.empty()) return Ports();
    ports = listening_ports(others.ids, only_own);
    if (others.are_busy) busy_at = Clock::now();
    if (Clock::now() - busy_at > (ports.empty() ? quiet_without_port : quiet_with_port)) break;
  }
  if (ports.empty()) TRY(kill_others());
  kill(-1, SIGSTOP);
  return ports;
}

Result<void> join_to_port(const Port& port) {
  const sockaddr_in6 six{
      .sin6_family = AF_INET6, .sin6_port = htons(port.number), .sin6_addr = in6addr_loopback};
  const sockaddr_in four{.sin_family = AF_INET,
                         .sin_port = htons(port.number),
                         .sin_addr = {htonl(port.host == 0 ? INADDR_LOOPBACK : port.host)}};
  auto server = connect_to_address(AF_INET, four);
  if (!server && port.is_ipv6) server = connect_to_address(AF_INET6, six);
  return join_to_own_streams(TRY(std::move(server)));
}

}  // namespace stockade::sandbox
