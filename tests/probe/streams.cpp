// Steps that read and write streams and sockets.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/probe.h"

namespace stockade::probe {
namespace {

bool copy(int from, std::span<const int> destinations) {
  std::array<char, 64_KiB> buffer;
  ssize_t size = 0;
  while ((size = read(from, buffer.data(), buffer.size())) > 0) {
    for (const int to : destinations) {
      if (!write_all(to, {buffer.data(), static_cast<size_t>(size)})) return false;
    }
  }
  return size == 0;
}

// copy FROM [TO...]
bool copy_descriptors(const Arguments& args) {
  std::vector<int> destinations;
  for (size_t i = 1; i < args.words.size(); ++i) destinations.push_back(static_cast<int>(args.number(i)));
  return copy(static_cast<int>(args.number(0)), destinations);
}

bool flood(const Arguments& args) {
  const std::string block(64_KiB, 'x');
  const Bytes size = args.size(1);
  for (Bytes done = 0; done < size; done += block.size()) {
    if (!write_all(static_cast<int>(args.number(0)), std::string_view(block).substr(0, size - done)))
      return false;
  }
  return true;
}

bool print_every_byte(const Arguments& /*args*/) {
  std::string bytes;
  for (int value = 0; value < 256; ++value) bytes += static_cast<char>(value);
  return write_all(STDOUT_FILENO, bytes).has_value();
}

// A path is a Unix socket, "@name" an abstract one, and a number a TCP port on loopback.
Fd socket_at(const std::string& place, int (*call)(int, const sockaddr*, socklen_t)) {
  const auto port = to_number(place);
  Fd endpoint(socket(port ? AF_INET : AF_UNIX, SOCK_STREAM, 0));
  const sockaddr_in loopback{.sin_family = AF_INET,
                             .sin_port = htons(static_cast<uint16_t>(port.value_or(0))),
                             .sin_addr = {htonl(INADDR_LOOPBACK)}};
  sockaddr_un local{.sun_family = AF_UNIX};
  place.copy(std::data(local.sun_path), sizeof local.sun_path - 1);
  if (place.starts_with('@')) local.sun_path[0] = '\0';
  const int result = port
                         ? call(endpoint.get(), reinterpret_cast<const sockaddr*>(&loopback), sizeof loopback)
                         : call(endpoint.get(), reinterpret_cast<const sockaddr*>(&local), sizeof local);
  return result == 0 ? std::move(endpoint) : Fd();
}

// ask PLACE TEXT: sends the text, closes that direction, and prints the answer.
bool ask(const Arguments& args) {
  const Fd connection = socket_at(args.text(0), connect);
  return write_all(connection.get(), args.text(1)) && shutdown(connection.get(), SHUT_WR) == 0 &&
         copy(connection.get(), std::array{STDOUT_FILENO});
}

// The server closes first, which leaves its port in TIME_WAIT.
bool talk_to_self(const Arguments& args) {
  const Fd listener = socket_at(args.text(0), bind);
  if (listen(listener.get(), 1) != 0) return false;
  const Fd client = socket_at(args.text(0), connect);
  return client && Fd(accept(listener.get(), nullptr, nullptr));
}

}  // namespace

Steps stream_steps() {
  using Args = const Arguments&;
  return {
      {"say", [](Args args) { return say(args.text(0)); }},
      {"copy", copy_descriptors},
      {"flood", flood},
      {"print-every-byte", print_every_byte},
      {"close", [](Args args) { return close(static_cast<int>(args.number(0))) == 0; }},
      {"take-byte", [](Args) { return getchar() != EOF; }},
      {"connect", [](Args args) { return static_cast<bool>(socket_at(args.text(0), connect)); }},
      {"ask", ask},
      {"talk-to-self", talk_to_self},
  };
}

}  // namespace stockade::probe
