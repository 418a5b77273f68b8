#include "box/spool.h"

#include <unistd.h>

#include "base/file.h"

namespace stockade {
namespace {

class SpoolSink : public Sink {
 public:
  explicit SpoolSink(Spool& spool) : spool_(&spool) {}

  Result<Moved> write(std::string_view bytes) override {
    TRY(spool_->append(bytes));
    return Moved{bytes.size()};
  }

 private:
  Spool* spool_;
};

class SpoolSource : public Source {
 public:
  explicit SpoolSource(const Spool& spool) : spool_(&spool) {}

  Result<Moved> read(std::span<char> into) override {
    const Moved moved = TRY(spool_->read(offset_, into));
    offset_ += moved.size;
    return moved;
  }

 private:
  const Spool* spool_;
  Bytes offset_ = 0;
};

}  // namespace

std::unique_ptr<Sink> Spool::sink() { return std::make_unique<SpoolSink>(*this); }
std::unique_ptr<Source> Spool::source() const { return std::make_unique<SpoolSource>(*this); }

Result<void> Spool::append(std::string_view bytes) {
  if (!file_.writer && size_ + bytes.size() > most_in_memory_) {
    file_ = TRY(with_context(folder_, make_disk_file(TRY(open_folder(folder_)).get())));
    TRY(with_context(folder_, write_at(file_.writer.get(), std::exchange(start_, {}), 0)));
  }
  if (file_.writer) {
    TRY(with_context(folder_, write_at(file_.writer.get(), bytes, size_)));
  } else {
    start_ += bytes;
  }
  size_ += bytes.size();
  return {};
}

Result<std::string> Spool::text(Bytes offset, Bytes most) const {
  std::string bytes(std::min(most, size_ - offset), '\0');
  for (size_t done = 0; done < bytes.size();)
    done += TRY(read(offset + done, std::span(bytes).subspan(done))).size;
  return bytes;
}

Result<Moved> Spool::read(Bytes offset, std::span<char> into) const {
  const size_t size =
      file_.reader ? static_cast<size_t>(TRY(
                         sys(pread(file_.reader.get(), into.data(), into.size(), static_cast<off_t>(offset)),
                             "read a temporary file")))
                   : start_.copy(into.data(), into.size(), offset);
  return Moved{size, offset + size == size_};
}

}  // namespace stockade
