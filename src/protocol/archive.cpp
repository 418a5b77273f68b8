#include "protocol/archive.h"

#include <sys/stat.h>

#include <cstring>

#include "base/path.h"

namespace stockade {

Result<std::vector<File>> files_in_archive(std::string_view archive) {
  const auto broken = [] { return fail(ErrorKind::protocol_violation, "an archive is broken"); };
  std::vector<File> files;
  while (!archive.empty()) {
    ArchiveHeader header;
    if (archive.size() < sizeof header) return broken();
    std::memcpy(&header, archive.data(), sizeof header);
    archive.remove_prefix(sizeof header);
    if (header.name_size > archive.size() || header.size > archive.size() - header.name_size) return broken();
    const std::string_view name = archive.substr(0, header.name_size);
    if (!is_plain_name(name)) return broken();
    if (S_ISREG(header.mode)) {
      files.push_back({std::string(name), std::string(archive.substr(name.size(), header.size)),
                       (header.mode & S_IXUSR) != 0});
    }
    archive.remove_prefix(name.size() + header.size);
  }
  return files;
}

}  // namespace stockade
