#include "box/spool.h"

#include <unistd.h>

#include "base/file.h"

namespace stockade {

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
