#include "formats/tar.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

namespace stockade {

Result<std::string> make_tar(std::span<const TarEntry> entries) {
  std::string bytes;
  const auto append = [](archive*, void* output, const void* data, size_t size) {
    static_cast<std::string*>(output)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  const std::unique_ptr<archive, int (*)(archive*)> tar(archive_write_new(), archive_write_free);
  // The GNU format has room for the large user IDs of boxes.
  bool written = archive_write_set_format_gnutar(tar.get()) == ARCHIVE_OK &&
                 archive_write_open(tar.get(), &bytes, nullptr, append, nullptr) == ARCHIVE_OK;

  for (const auto& [name, mode, content, uid, gid] : entries) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(),
                                                                          archive_entry_free);
    const size_t size = S_ISREG(mode) ? content.size() : 0;
    archive_entry_set_pathname(header.get(), name.c_str());
    archive_entry_set_mode(header.get(), mode);
    archive_entry_set_uid(header.get(), uid);
    archive_entry_set_gid(header.get(), gid);
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(size));
    if (S_ISLNK(mode)) archive_entry_set_symlink(header.get(), content.c_str());
    written = written && archive_write_header(tar.get(), header.get()) == ARCHIVE_OK &&
              archive_write_data(tar.get(), content.data(), size) >= 0;
  }
  if (written && archive_write_close(tar.get()) == ARCHIVE_OK) return bytes;
  return fail(ErrorKind::setup_failed, "cannot write a tar archive");
}

}  // namespace stockade
