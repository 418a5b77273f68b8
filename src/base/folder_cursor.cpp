#include "base/folder_cursor.h"

#include "base/file.h"

namespace stockade {

Result<Fd> FolderCursor::descend(int root, std::string_view path, std::optional<mode_t> create) {
  constexpr size_t stride = 64;  // bytes of path between two stops, so there are at most 64 for PATH_MAX
  if (std::exchange(root_, root) != root) stops_.clear();
  while (!stops_.empty() && !path.starts_with(std::string_view(path_).substr(0, stops_.back().size)))
    stops_.pop_back();
  path_ = path;
  while (true) {
    const int from = stops_.empty() ? root : stops_.back().folder.get();
    const size_t start = stops_.empty() ? 0 : stops_.back().size;
    const size_t slash = path.find('/', start + stride);
    if (slash == std::string_view::npos) return stockade::descend(from, path.substr(start), create);
    stops_.push_back({slash + 1, TRY(stockade::descend(from, path.substr(start, slash - start), create))});
  }
}

}  // namespace stockade
