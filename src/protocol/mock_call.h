// A call of a mocked tool, between its client in a box and the service outside.
//
// The client sends the tool's name and each argument, with a NUL after each, and closes its half. The answer
// is a header, the standard output, and then the standard error up to the end of the stream.
#pragma once

#include "base/result.h"
#include "base/units.h"

namespace stockade {

constexpr std::string_view mock_folder = "/run/stockade";
constexpr std::string_view mock_socket = "/run/stockade/mocks";
constexpr size_t largest_call = 64_KiB;

// The client is the warden, as the interpreter of a script: "#!/path/of/the/warden mock:TOOL".
constexpr std::string_view mock_role = "mock:";

struct Reply {
  int exit_code = 0;
  std::string output;
  std::string error;
};

std::string encode_call(const Words& words);
Result<Words> decode_call(std::string_view bytes);  // at least the tool's name

std::string encode_reply(const Reply& reply);
Result<Reply> decode_reply(std::string_view bytes);

}  // namespace stockade
