#include "base/unnamed_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

namespace stockade {

Result<UnnamedFile> make_memory_file() {
  Fd writer = TRY(own(memfd_create("input", MFD_CLOEXEC | MFD_ALLOW_SEALING), "make a file in memory"));
  Fd reader = TRY(duplicate(writer.get()));
  return UnnamedFile{std::move(writer), std::move(reader)};
}

// Not O_TMPFILE, which overlays and NFS lack.
Result<UnnamedFile> make_disk_file(int folder, int view) {
  const std::string name = ".spool-" + random_name();
  Fd writer =
      TRY(with_kind(ErrorKind::setup_failed, open_file(name, O_WRONLY | O_CREAT | O_EXCL, folder, 0400),
                    "Set state_folder in the configuration to a writable folder."));
  auto reader = open_file(name, O_RDONLY | O_NOFOLLOW, view >= 0 ? view : folder);
  TRY(sys(unlinkat(folder, name.c_str(), 0), "remove {}", name));
  TRY(sys(fchmod(writer.get(), 0444), "let a box reopen {}", name));
  return UnnamedFile{std::move(writer), TRY(std::move(reader))};
}

Result<void> write_at(int fd, std::string_view bytes, Bytes offset) {
  for (size_t done = 0; done < bytes.size();) {
    const std::string_view rest = bytes.substr(done);
    const ssize_t size = pwrite(fd, rest.data(), rest.size(), static_cast<off_t>(offset + done));
    done += static_cast<size_t>(TRY(sys(size, "write a temporary file")));
  }
  return {};
}

Result<void> seal(int fd) {
  return sys(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL), "seal a file");
}

}  // namespace stockade
