#include "sandbox/mock_client.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "protocol/mock_call.h"

namespace stockade::sandbox {

Result<int> call_mock(const Words& words) {
  const std::string call = encode_call(words);
  TRY(decode_call(call));
  const Fd service = TRY(own(socket(AF_UNIX, SOCK_STREAM, 0), "make a socket"));
  sockaddr_un address{.sun_family = AF_UNIX};
  mock_socket.copy(std::data(address.sun_path), mock_socket.size());
  TRY(sys(connect(service.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "reach {}",
          mock_socket));
  TRY(write_all(service.get(), call));
  shutdown(service.get(), SHUT_WR);
  const Reply reply = TRY(decode_reply(TRY(read_all(service.get(), SIZE_MAX))));
  TRY(write_all(STDOUT_FILENO, reply.output));
  TRY(write_all(STDERR_FILENO, reply.error));
  return reply.exit_code;
}

}  // namespace stockade::sandbox
