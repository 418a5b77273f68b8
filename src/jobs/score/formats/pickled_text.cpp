#include "jobs/score/formats/pickled_text.h"

#include "formats/encoding.h"
#include "formats/gzip.h"

namespace stockade::score {
namespace {

struct Opcode {
  char code;
  size_t operand_size;
  bool starts_text = false;  // its operand is the text's size
};

constexpr auto opcodes = std::to_array<Opcode>({
    {'\x80', 1},        // PROTO
    {'\x95', 8},        // FRAME
    {'\x94', 0},        // MEMOIZE
    {'q', 1},           // BINPUT
    {'}', 0},           // EMPTY_DICT
    {'s', 0},           // SETITEM
    {'\x8c', 1, true},  // SHORT_BINUNICODE
    {'X', 4, true},     // BINUNICODE
    {'\x8d', 8, true},  // BINUNICODE8
});

}  // namespace

bool is_packed(std::string_view text) { return contains(names("eA", "eF", "eJ", "eN"), text.substr(0, 2)); }

Result<std::string> unpack_pickled_text(std::string_view packed, size_t most) {
  const auto compressed = from_base64(packed);
  if (!compressed) return invalid("it is neither JSON nor base64");
  const std::string pickle = TRY(inflate_zlib(*compressed, most));

  std::string_view text;
  for (std::string_view rest = pickle; rest != ".";) {
    const auto* opcode =
        rest.empty() ? opcodes.end() : std::ranges::find(opcodes, rest.front(), &Opcode::code);
    if (opcode == opcodes.end() || rest.size() <= opcode->operand_size)
      return invalid("its pickle holds something other than a string");
    uint64_t operand = 0;
    for (size_t i = opcode->operand_size; i > 0; --i)
      operand = (operand << 8U) | static_cast<unsigned char>(rest[i]);
    rest.remove_prefix(1 + opcode->operand_size);
    if (!opcode->starts_text) continue;
    text = rest.substr(0, operand);
    rest.remove_prefix(text.size());
  }
  return std::string(text);
}

}  // namespace stockade::score
