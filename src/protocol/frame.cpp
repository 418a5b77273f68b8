#include "protocol/frame.h"

#include <bit>
#include <boost/pfr/core.hpp>
#include <cstring>
#include "protocol/encode.h"

namespace stockade {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Header {
  uint32_t size = 0;
  uint16_t version = protocol_version;
  uint16_t type = 0;
};

// An empty item takes a few bytes on the wire and many in memory, so the frame's cap alone is not enough.
constexpr uint32_t most_items = 1 << 18;

// After the first thing that does not fit, every value is empty and `intact` is false.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool finished() const { return intact_ && rest_.empty(); }

  template <class T>
  T get() {
    T value{};
    if constexpr (std::is_same_v<T, bool>) {
      value = below<uint8_t>(2) == 1;
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(below<std::underlying_type_t<T>>(names_of(T{}).size()));
    } else if constexpr (std::is_arithmetic_v<T>) {
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else if constexpr (std::is_same_v<T, Duration>) {
      value = Duration(below<uint64_t>(uint64_t{1} << 62));
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take(get<uint32_t>());
    } else if constexpr (std::ranges::range<T>) {
      for (auto left = below<uint32_t>(most_items); left > 0 && intact_; --left) {
        value.push_back(get<typename T::value_type>());
      }
    } else if constexpr (is_optional<T>) {
      if (get<bool>()) value = get<typename T::value_type>();
    } else {
      boost::pfr::for_each_field(value, [&]<class Field>(Field& field) { field = get<Field>(); });
    }
    return value;
  }

  template <size_t type = 0>
  Message get_message(size_t wanted) {
    if constexpr (type < std::variant_size_v<Message>) {
      return type == wanted ? get<std::variant_alternative_t<type, Message>>()
                            : get_message<type + 1>(wanted);
    } else {
      intact_ = false;
      return {};
    }
  }

 private:
  std::string_view take(size_t size) {
    intact_ = intact_ && size <= rest_.size();
    const std::string_view taken = rest_.substr(0, intact_ ? size : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class Int>
  Int below(uint64_t bound) {
    const Int value = get<Int>();
    intact_ = intact_ && value < bound;
    return intact_ ? value : 0;
  }

  std::string_view rest_;
  bool intact_ = true;
};

}  // namespace

void append_frame(std::string& bytes, const Message& message) {
  const size_t start = bytes.size();
  encode(bytes, Header{.type = static_cast<uint16_t>(message.index())});
  std::visit([&](const auto& body) { encode(bytes, body); }, message);
  const auto size = static_cast<uint32_t>(bytes.size() - start - sizeof(Header));
  std::memcpy(&bytes[start], &size, sizeof size);
}

Result<std::optional<Message>> take_frame(std::string_view& bytes) {
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  const auto header = Reader(bytes).get<Header>();
  if (header.version != protocol_version)
    return fail(ErrorKind::protocol_violation, "the other side speaks protocol {}, not {}", header.version,
                protocol_version);
  if (header.size > largest_frame)
    return fail(ErrorKind::protocol_violation, "a frame of {} bytes is too large", header.size);
  if (bytes.size() < sizeof(Header) + header.size) return std::nullopt;

  Reader reader(bytes.substr(sizeof(Header), header.size));
  Message message = reader.get_message(header.type);
  if (!reader.finished())
    return fail(ErrorKind::protocol_violation, "a frame of type {} is malformed", header.type);
  bytes.remove_prefix(sizeof(Header) + header.size);
  return std::optional(std::move(message));
}

}  // namespace stockade
