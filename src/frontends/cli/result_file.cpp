#include "frontends/cli/result_file.h"

#include <unistd.h>

#include "base/file.h"
#include "base/new_file.h"
#include "base/path.h"
#include "formats/outcome_json.h"

namespace stockade::cli {
namespace {

// Opening /dev/stdout anew would give a file a second offset, and fail on a socket.
std::optional<int> descriptor_named(std::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (parent_of(path) != "/dev/fd" && parent_of(path) != "/proc/self/fd") return std::nullopt;
  return static_cast<int>(std::min<uint64_t>(to_number(base_name(path)).value_or(INT32_MAX), INT32_MAX));
}

}  // namespace

Result<ResultFile> ResultFile::prepare(const std::optional<std::string>& path) {
  ResultFile file;
  if (!path) return file;
  const auto open = [&]() -> Result<void> {
    if (path->empty()) return invalid("the value is empty");
    if (const auto number = descriptor_named(*path)) {
      file.stream_ = TRY(duplicate(*number));
    } else if (const auto there = stat_of(*path); there && !S_ISREG(there->st_mode)) {
      file.stream_ = TRY(open_file(*path, O_WRONLY));
    } else {
      file.name_ = base_name(*path);
      file.folder_ = TRY(open_file(parent_of(*path), O_PATH | O_DIRECTORY));
      TRY(sys(faccessat(file.folder_.get(), ".", W_OK, AT_EACCESS), "write in {}", parent_of(*path)));
    }
    return {};
  };
  TRY(with_context("--result", as_invalid(open())));
  return file;
}

Result<void> ResultFile::remove_old(const Options& options) {
  const auto old = folder_ ? lstat_at(name_, folder_.get()) : std::nullopt;
  if (!old) return {};
  const auto is_it = [&](const std::string& path) {
    const auto input = lstat_at(path);
    return input && input->st_dev == old->st_dev && input->st_ino == old->st_ino;
  };
  if (std::ranges::any_of(options.copy_in, is_it, &Copy::host_path) ||
      std::ranges::any_of(options.box.root.mounts, is_it, &Mount::source)) {
    folder_.close();
    return invalid("--result: {} is an input of the run too", name_);
  }
  unlinkat(folder_.get(), name_.c_str(), 0);
  return {};
}

Result<void> ResultFile::write(const json::object& result) {
  if (!stream_ && !folder_) return {};
  const std::string line = to_line(result);
  if (stream_) return with_context("--result", write_all(stream_.get(), line));
  return with_context("--result", replace_file(std::move(folder_), name_, line));
}

}  // namespace stockade::cli
