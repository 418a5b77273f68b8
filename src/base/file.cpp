#include "base/file.h"

#include <dirent.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>

#include "base/path.h"
#include "base/units.h"

namespace stockade {

Result<Fd> open_file(const std::string& path, int flags, int at, mode_t mode) {
  return own(openat(at, path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode), "open {}", path);
}

Result<Fd> open_folder(const std::string& path, int at) {
  return open_file(path, O_RDONLY | O_DIRECTORY, at);
}

Result<Fd> descend(int at, std::string_view path, std::optional<mode_t> create) {
  constexpr int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  Fd folder;
  for (const std::string_view part : split(path, '/')) {
    const std::string step(part);
    const int parent = folder ? folder.get() : at;
    if (step == "..") return invalid("{} leaves its folder", path);
    int next = openat(parent, step.c_str(), flags);
    if (next < 0 && errno == ENOENT && create) {
      TRY(sys(mkdirat(parent, step.c_str(), *create), "make the folder {}", path));
      next = openat(parent, step.c_str(), flags);
    }
    folder = TRY(own(next, "enter the folder {}", path));
  }
  if (!folder) return open_file(".", flags, at);
  return folder;
}

Result<void> make_folders(const std::string& path, mode_t mode) {
  if (is_folder(path)) return {};
  if (parent_of(path) != path) TRY(make_folders(parent_of(path), mode));
  return ensure_folder(path, mode);
}

Result<void> ensure_folder(const std::string& path, mode_t mode) {
  const int made = mkdir(path.c_str(), mode);
  return sys(made != 0 && errno == EEXIST ? 0 : made, "make the folder {}", path);
}

Result<void> make_link(const std::string& target, int at, std::string_view path) {
  const Fd folder = TRY(descend(at, parent_of(path), 0755));
  const std::string leaf = base_name(path);
  int made = symlinkat(target.c_str(), folder.get(), leaf.c_str());
  if (made != 0 && errno == EEXIST && unlinkat(folder.get(), leaf.c_str(), 0) == 0) {
    made = symlinkat(target.c_str(), folder.get(), leaf.c_str());
  }
  return sys(made, "make the link {}", path);
}

std::optional<struct stat> lstat_at(const std::string& path, int at) {
  struct stat status{};
  if (fstatat(at, path.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0) return std::nullopt;
  return status;
}

Result<std::optional<struct stat>> checked_lstat(const std::string& path, int at) {
  const auto status = lstat_at(path, at);
  if (status) return status;
  const int code = errno;
  Error error = system_error(code, "look at " + path, ErrorKind::io_failed);
  if (error.is_host_failure()) return Failure(std::move(error));
  return std::nullopt;
}

Result<struct stat> stat_of(const std::string& path) {
  struct stat status{};
  TRY(sys(stat(path.c_str(), &status), "look at {}", path));
  return status;
}

bool is_folder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

// A slash at the end makes the kernel follow a link, and insist on a folder.
Result<bool> checked_is_folder(const std::string& path) {
  return !path.empty() && TRY(checked_lstat(path + '/'));
}

Result<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved;
  TRY(sys(realpath(path.c_str(), resolved.data()) != nullptr ? 0 : -1, "find {}", path));
  return resolved.data();
}

Result<std::string> read_link(const std::string& path, int at) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = TRY(sys(readlinkat(at, path.c_str(), target.data(), target.size()), "read {}", path));
  return std::string(target.data(), static_cast<size_t>(size));
}

Result<std::string> resolve_in(int root, std::string_view path) {
  constexpr int most_links = 40;
  Words left;  // the next part is last
  const auto prepend = [&](std::string_view more) {
    const auto parts = split(more, '/');
    left.insert(left.end(), parts.rbegin(), parts.rend());
  };
  prepend(path);
  std::string place = "/";
  for (int links = 0; !left.empty();) {
    const std::string next = normal_path(path_from(place, left.back()));
    left.pop_back();
    const auto target = read_link("." + next, root);
    if (!target) {
      place = next;
      continue;
    }
    if (++links > most_links) return invalid("there are too many links on the way to {}", path);
    if (target->starts_with('/')) place = "/";
    prepend(*target);
  }
  return place;
}

Result<Words> list_folder(int folder) {
  TRY(sys(lseek(folder, 0, SEEK_SET), "list a folder"));
  Words entries;
  std::array<char, 8192> buffer;
  while (const ssize_t size = TRY(sys(getdents64(folder, buffer.data(), buffer.size()), "list a folder"))) {
    for (const char* record = buffer.data(); record < buffer.data() + size;) {
      const std::string_view entry = record + offsetof(dirent64, d_name);
      if (entry != "." && entry != "..") entries.emplace_back(entry);
      decltype(dirent64::d_reclen) length = 0;
      std::memcpy(&length, record + offsetof(dirent64, d_reclen), sizeof length);
      record += length;
    }
  }
  return entries;
}

Result<std::string> read_all(int fd, size_t limit) {
  std::string content;
  std::array<char, 8192> buffer;
  while (const ssize_t size =
             TRY(sys(TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size())), "read it"))) {
    content.append(buffer.data(), static_cast<size_t>(size));
    if (content.size() > limit) return invalid("it is larger than {}", format_size(limit));
  }
  return content;
}

Result<std::string> read_file(const std::string& path, int at, size_t limit) {
  const Fd file = TRY(open_file(path, O_RDONLY, at));
  return with_context(path, read_all(file.get(), limit));
}

std::string read_setting(const std::string& path, int at) {
  return std::string(trim(read_file(path, at).value_or("")));
}

Result<void> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (size < 0) return Failure(system_error(errno, "write it", ErrorKind::io_failed));
    bytes.remove_prefix(static_cast<size_t>(size));
  }
  return {};
}

Result<void> write_setting(const std::string& path, std::string_view value, int at) {
  const Fd file = TRY(open_file(path, O_WRONLY, at));
  return sys(write(file.get(), value.data(), value.size()), "write '{}' to {}", value, path);
}

Result<void> create_file(const std::string& path, std::string_view content, int at, mode_t mode) {
  const Fd file = TRY(open_file(path, O_WRONLY | O_CREAT | O_EXCL, at, mode));
  return with_context(path, write_all(file.get(), content));
}

}  // namespace stockade
