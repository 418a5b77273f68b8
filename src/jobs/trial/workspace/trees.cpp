#include "jobs/trial/workspace/trees.h"

#include <unistd.h>

#include "formats/sha256.h"
#include "protocol/chunk_buffer.h"

namespace stockade::trial {

Result<std::optional<TreeEntry>> next_entry(TreeWalk& walk) {
  if (const auto entry = walk.next()) return TreeEntry{*entry, walk.prefix() + entry->name};
  TRY(walk.check_host());
  if (!walk.complete()) return fail(ErrorKind::io_failed, "cannot read all of a folder");
  return std::nullopt;
}

Result<Fd> make_folder(const std::string& path) {
  TRY(with_kind(ErrorKind::io_failed, make_folders(path, 0777)));
  return with_kind(ErrorKind::io_failed, open_folder(path));
}

Result<void> remove_tree(const std::string& name, int at) {
  const auto status = lstat_at(name, at);
  if (!status) return {};
  const bool folder = S_ISDIR(status->st_mode);
  if (folder) TRY(empty_folder(TRY(open_file(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, at)).get()));
  return sys(unlinkat(at, name.c_str(), folder ? AT_REMOVEDIR : 0), "remove {}", name);
}

Result<std::string> digest_of(const std::string& name, int at) {
  if (const auto target = read_link(name, at)) return sha256(*target);
  const Fd file = TRY(open_file(name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, at));
  const ChunkBuffer buffer;
  const std::span<char> chunk = buffer.span();
  Digest digest;
  while (const ssize_t size = TRY(sys(read(file.get(), chunk.data(), chunk.size()), "read {}", name)))
    digest.add({chunk.data(), static_cast<size_t>(size)});
  return std::move(digest).hex();
}

}  // namespace stockade::trial
