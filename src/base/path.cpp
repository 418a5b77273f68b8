#include "base/path.h"

#include <climits>

#include "base/text.h"

namespace stockade {

std::string normal_path(std::string_view path) {
  const bool absolute = path.starts_with('/');
  std::vector<std::string_view> parts;
  for (const std::string_view part : split(path, '/')) {
    if (part == ".." && !parts.empty() && parts.back() != "..") {
      parts.pop_back();
    } else if (part != "." && !(part == ".." && absolute)) {
      parts.push_back(part);
    }
  }
  if (absolute) return "/" + join(parts, "/");
  return parts.empty() ? "." : join(parts, "/");
}

std::string path_from(std::string_view folder, std::string_view path) {
  if (path.starts_with('/') || folder.empty() || folder == ".") return std::string(path);
  return str("{}{}{}", folder, folder.ends_with('/') ? "" : "/", path);
}

std::string parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string base_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (folder == "/" || path.size() == folder.size() || path[folder.size()] == '/');
}

bool is_plain_name(std::string_view path) {
  return path.size() < PATH_MAX && !mentions(path, '\0') && !path.starts_with('/') && path != "." &&
         !is_within(path, "..") && path == normal_path(path);
}

std::string unescape_mount_path(std::string_view field) {
  std::string text;
  for (size_t i = 0; i < field.size(); ++i) {
    const bool escape = field[i] == '\\' && i + 3 < field.size();
    text +=
        escape ? static_cast<char>(((field[i + 1] & 3) << 6) | ((field[i + 2] & 7) << 3) | (field[i + 3] & 7))
               : field[i];
    if (escape) i += 3;
  }
  return text;
}

}  // namespace stockade
