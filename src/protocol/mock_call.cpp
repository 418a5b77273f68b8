#include "protocol/mock_call.h"

#include <bit>
#include <cstring>

namespace stockade {
namespace {

struct ReplyHeader {
  int32_t exit_code = 0;
  uint32_t output_size = 0;
};

}  // namespace

std::string encode_call(const Words& words) {
  std::string bytes;
  for (const std::string& word : words) bytes.append(word).push_back('\0');
  return bytes;
}

Result<Words> decode_call(std::string_view bytes) {
  if (bytes.size() > largest_call)
    return invalid("the arguments take more than {}", format_size(largest_call));
  if (!bytes.ends_with('\0')) return invalid("this is not a call");
  Words words;
  for (; !bytes.empty(); bytes.remove_prefix(words.back().size() + 1))
    words.emplace_back(bytes.substr(0, bytes.find('\0')));
  return words;
}

std::string encode_reply(const Reply& reply) {
  const ReplyHeader header{reply.exit_code, static_cast<uint32_t>(reply.output.size())};
  return std::string(std::bit_cast<std::array<char, sizeof header>>(header).data(), sizeof header) +
         reply.output + reply.error;
}

Result<Reply> decode_reply(std::string_view bytes) {
  ReplyHeader header;
  if (bytes.size() < sizeof header) return fail(ErrorKind::io_failed, "there was no answer");
  std::memcpy(&header, bytes.data(), sizeof header);
  bytes.remove_prefix(sizeof header);
  if (header.output_size > bytes.size()) return fail(ErrorKind::io_failed, "the answer was cut short");
  return Reply{header.exit_code, std::string(bytes.substr(0, header.output_size)),
               std::string(bytes.substr(header.output_size))};
}

}  // namespace stockade
