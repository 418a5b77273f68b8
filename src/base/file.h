// Reading, writing and finding files. `at` is the folder that a relative path starts from.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "base/fd.h"

namespace stockade {

Result<Fd> open_file(const std::string& path, int flags, int at = AT_FDCWD, mode_t mode = 0);
Result<Fd> open_folder(const std::string& path, int at = AT_FDCWD);

// An O_PATH descriptor for the folder `path` inside `at`, reached without following any link. With
// `create`, the folders that are missing are made with that mode.
Result<Fd> descend(int at, std::string_view path, std::optional<mode_t> create = std::nullopt);

// It may be there already.
Result<void> ensure_folder(const std::string& path, mode_t mode);

// As `mkdir -p` does, through links.
Result<void> make_folders(const std::string& path, mode_t mode);

// Makes `path` inside `at` a link, as `descend` reaches it, in place of any file there.
Result<void> make_link(const std::string& target, int at, std::string_view path);

// What is at `path`, which may be a link; nothing if it cannot be seen.
std::optional<struct stat> lstat_at(const std::string& path, int at = AT_FDCWD);
bool is_folder(const std::string& path);  // or a link to one

// The same two, for a caller that must not take a failure of the host for a missing file.
Result<std::optional<struct stat>> checked_lstat(const std::string& path, int at = AT_FDCWD);
Result<bool> checked_is_folder(const std::string& path);

Result<struct stat> stat_of(const std::string& path);  // through links

Result<std::string> real_path(const std::string& path);
Result<std::string> read_link(const std::string& path, int at = AT_FDCWD);

// Where `path` leads for a process whose root is `root`. Its end need not exist.
Result<std::string> resolve_in(int root, std::string_view path);

// The names in a folder, without "." and "..".
Result<Words> list_folder(int folder);

constexpr size_t largest_text_file = size_t{1} << 24;
Result<std::string> read_all(int fd, size_t limit = largest_text_file);
Result<std::string> read_file(const std::string& path, int at = AT_FDCWD, size_t limit = largest_text_file);

// A kernel setting without its newline, or "" if there is none.
std::string read_setting(const std::string& path, int at = AT_FDCWD);

Result<void> write_all(int fd, std::string_view bytes);
Result<void> write_setting(const std::string& path, std::string_view value, int at = AT_FDCWD);
Result<void> create_file(const std::string& path, std::string_view content, int at = AT_FDCWD,
                         mode_t mode = 0644);

}  // namespace stockade
