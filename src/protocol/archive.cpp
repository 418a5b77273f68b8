#include "protocol/archive.h"

#include <sys/stat.h>

#include <climits>
#include <cstring>

#include "base/path.h"

namespace stockade {

Result<void> for_each_archived_file(uint64_t archive_size,
                                    const std::function<Result<std::string>(uint64_t, uint64_t)>& read,
                                    const std::function<Result<void>(const ArchivedFile&)>& visit) {
  const auto broken = [] { return fail(ErrorKind::protocol_violation, "an archive is broken"); };
  for (uint64_t at = 0; at < archive_size;) {
    ArchiveHeader header;
    if (archive_size - at < sizeof header) return broken();
    std::memcpy(&header, TRY(read(at, sizeof header)).data(), sizeof header);
    at += sizeof header;
    const uint64_t left = archive_size - at;
    if (header.name_size > std::min<uint64_t>(left, PATH_MAX) || header.size > left - header.name_size)
      return broken();
    std::string name = TRY(read(at, header.name_size));
    if (!is_plain_name(name)) return broken();
    at += header.name_size;
    if (S_ISREG(header.mode)) TRY(visit({std::move(name), at, header.size, (header.mode & S_IXUSR) != 0}));
    at += header.size;
  }
  return {};
}

Result<std::vector<File>> files_in_archive(std::string_view archive) {
  std::vector<File> files;
  const auto read = [&](uint64_t start, uint64_t size) { return std::string(archive.substr(start, size)); };
  TRY(for_each_archived_file(archive.size(), read, [&](const ArchivedFile& file) {
    files.push_back({file.name, read(file.start, file.size), file.executable});
    return Result<void>();
  }));
  return files;
}

}  // namespace stockade
