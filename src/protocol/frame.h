// Messages as bytes.
//
// A frame is a 32-bit body size, a 16-bit protocol version, a 16-bit message type, and the body: the
// message's fields in order. Numbers are little-endian at their own width; a string or list is a 32-bit
// count and its items; an optional is a byte and perhaps its value.
#pragma once

#include "protocol/messages.h"

namespace stockade {

constexpr size_t largest_frame = 4_MiB;  // room for the longest command line that exec takes

void append_frame(std::string& bytes, const Message& message);

// Takes the first frame off `bytes`, which are not trusted. Gives nothing if it has not all arrived.
Result<std::optional<Message>> take_frame(std::string_view& bytes);

}  // namespace stockade
