#include "jobs/judge/case_data.h"

#include <unistd.h>

#include "base/file.h"
#include "formats/encoding.h"
#include "protocol/chunk_buffer.h"

namespace stockade::judge {
namespace {

class NormalizedSource : public Source {
 public:
  NormalizedSource(std::unique_ptr<Source> saved, CaseData::Ending ending)
      : saved_(std::move(saved)), ending_(ending) {}

  Result<Moved> read(std::span<char> into) override {
    while (sent_ == ready_.size() && !ended_) TRY(refill());
    const size_t size = ready_.copy(into.data(), into.size(), sent_);
    sent_ += size;
    return Moved{size, ended_ && sent_ == ready_.size()};
  }

 private:
  // The first piece with a line end decides: without an LF, lines end in CR. Returns 0 until that is known.
  char line_end_in(std::string_view piece) const {
    if (mentions(piece, '\n')) return '\n';
    const size_t first = piece.find('\r');
    return first != std::string_view::npos && (ended_ || first + 1 < piece.size()) ? '\r' : '\0';
  }

  Result<void> refill() {
    const Moved moved = TRY(saved_->read(buffer_.span()));
    std::string_view bytes(buffer_.span().data(), moved.size);
    if (std::exchange(at_start_, false)) {
      is_text_ = !mentions(bytes, '\0');
      if (is_text_ && bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
    }
    sent_ = 0;
    ended_ = moved.closed;
    ready_.assign(std::exchange(held_return_, false) ? "\r" : "").append(bytes);
    if (!is_text_) return {};

    if (line_end_ == 0) line_end_ = line_end_in(ready_);
    if (line_end_ == '\r') std::ranges::replace(ready_, '\r', '\n');
    if (!ready_.empty()) in_line_ = ready_.back() != '\n';
    if (ended_ && in_line_ && ending_ == CaseData::Ending::newline) ready_ += '\n';
    held_return_ = !ended_ && ready_.ends_with('\r');  // its LF may come with the next read
    if (held_return_) ready_.pop_back();
    if (mentions(ready_, '\r')) ready_ = without_returns(ready_);
    return {};
  }

  std::unique_ptr<Source> saved_;
  CaseData::Ending ending_;
  ChunkBuffer buffer_;
  std::string ready_;
  size_t sent_ = 0;
  char line_end_ = 0;
  bool at_start_ = true;
  bool is_text_ = true;
  bool in_line_ = false;
  bool held_return_ = false;
  bool ended_ = false;
};

// A binary case may start with the bytes of a mark too, so it is converted only if it decodes to text.
Result<std::optional<std::string>> from_utf16(const Fd& file, Bytes size) {
  std::string saved(2, '\0');
  if (pread(file.get(), saved.data(), saved.size(), 0) != 2 || !has_utf16_mark(saved) || size % 2 != 0)
    return std::nullopt;
  saved.resize(std::min<Bytes>(size, largest_text_file));
  TRY(sys(pread(file.get(), saved.data(), saved.size(), 0), "read a case"));
  std::string text = decode_text(saved);
  if (text == saved || mentions(text, '\0')) return std::nullopt;
  if (size <= largest_text_file) return text;
  return invalid("it is in UTF-16, and over {}", format_size(largest_text_file)).advise("Save it as UTF-8.");
}

}  // namespace

Result<std::unique_ptr<Source>> CaseData::open(Ending ending) const {
  if (path_.empty()) return text_source(text_);
  Fd file = TRY(with_kind(ErrorKind::io_failed, open_file(path_, O_RDONLY)));
  auto decoded = TRY(with_context(path_, from_utf16(file, file_size_)));
  return std::make_unique<NormalizedSource>(
      decoded ? text_source(std::move(*decoded)) : fd_source(std::move(file)), ending);
}

Result<Bytes> CaseData::exact_size() const {
  const auto source = TRY(open());
  const ChunkBuffer buffer;
  Bytes size = 0;
  for (Moved moved; !moved.closed; size += moved.size) moved = TRY(source->read(buffer.span()));
  return size;
}

}  // namespace stockade::judge
