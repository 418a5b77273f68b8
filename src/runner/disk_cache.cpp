#include "runner/disk_cache.h"

#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

namespace stockade {
namespace {

bool is_ours_alone(const std::string& path) {
  const auto status = lstat_at(real_path(path).value_or(""));
  return status && status->st_uid == geteuid() && (status->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

std::optional<std::string> cache_for(const Context& context, std::string_view purpose) {
  if (context.cache_folder.empty()) return std::nullopt;
  std::string folder = path_from(context.cache_folder, purpose);
  if (!make_folders(folder, 0755) || !is_ours_alone(context.cache_folder) || !is_ours_alone(folder))
    return std::nullopt;
  return folder;
}

std::string cache_key(std::string_view text) { return str("{:016x}", std::hash<std::string_view>()(text)); }

}  // namespace stockade
