#include "protocol/layer.h"

#include "base/path.h"
#include "protocol/decode.h"

namespace stockade {
namespace {

constexpr uint32_t largest_layer_header = 128_MiB;

Failure malformed_layer() { return fail(ErrorKind::protocol_violation, "a layer of files is malformed"); }

bool is_well_formed(const LayerEntry& entry) {
  Bytes reached = 0;
  for (const auto& [start, size] : entry.extents) {
    if (start < reached || size == 0 || start > entry.size || size > entry.size - start) return false;
    reached = start + size;
  }
  const bool has_content = S_ISREG(entry.mode) && !entry.is_hard_link();
  const bool is_known = entry.mode == 0 || S_ISREG(entry.mode) || S_ISDIR(entry.mode) ||
                        S_ISLNK(entry.mode) || S_ISFIFO(entry.mode);
  return is_known && (is_plain_name(entry.path) || (entry.path == "." && S_ISDIR(entry.mode))) &&
         (has_content || entry.extents.empty()) && (!entry.is_hard_link() || is_plain_name(entry.target)) &&
         entry.size < INT64_MAX;
}

}  // namespace

Bytes LayerEntry::stored_size() const {
  Bytes stored = 0;
  for (const Extent& extent : extents) stored += extent.size;
  return stored;
}

std::string header_of(const LayerEntry& entry) { return encoded(encoded(entry)); }

int64_t in_nanoseconds(const timespec& time) {
  constexpr time_t furthest = 9'000'000'000;
  return (std::clamp(time.tv_sec, -furthest, furthest) * 1'000'000'000) + time.tv_nsec;
}

Result<void> LayerReader::take_header() {
  const std::string header = std::exchange(header_, {});
  LayerEntry entry = TRY(decoded<LayerEntry>(std::string_view(header).substr(sizeof(uint32_t))));
  if (!is_well_formed(entry)) return malformed_layer();
  extent_ = in_extent_ = 0;
  return begin(entry_.emplace(std::move(entry)));
}

Result<Moved> LayerReader::write(std::string_view bytes) {
  const size_t size = bytes.size();
  const auto take = [&](Bytes most) {
    const std::string_view piece = bytes.substr(0, most);
    bytes.remove_prefix(piece.size());
    position_ += piece.size();
    return piece;
  };
  const auto header_size = [&] { return sizeof(uint32_t) + Decoder(header_).get<uint32_t>(); };
  while (!bytes.empty()) {
    if (entry_) {
      const Extent& extent = entry_->extents.at(extent_);
      const std::string_view piece = take(extent.size - in_extent_);
      TRY(take_content(extent.start + in_extent_, piece));
      in_extent_ = (in_extent_ + piece.size()) % extent.size;
      if (in_extent_ == 0) ++extent_;
    } else {
      header_ += take(header_size() - header_.size());
      if (header_size() > largest_layer_header) return malformed_layer();
      if (header_.size() == header_size()) TRY(take_header());
    }
    if (entry_ && extent_ == entry_->extents.size()) {
      TRY(end(*entry_));
      entry_.reset();
    }
  }
  return Moved{size};
}

Result<void> LayerReader::finish() {
  if (entry_ || !header_.empty()) return malformed_layer();
  return {};
}

}  // namespace stockade
