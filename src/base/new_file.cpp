#include "base/new_file.h"

#include <unistd.h>

#include <cstdio>

#include "base/file.h"
#include "base/path.h"

namespace stockade {

Result<NewFile> NewFile::create(Fd folder, std::string name, mode_t mode) {
  NewFile file;
  file.name_ = std::move(name);
  file.draft_name_ = ".stockade-" + random_name();
  file.draft_ =
      TRY(own(openat(folder.get(), file.draft_name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode),
              "write {}", file.name_));
  file.folder_ = std::move(folder);
  return file;
}

NewFile::~NewFile() {
  if (folder_) unlinkat(folder_.get(), draft_name_.c_str(), 0);
}

Result<void> NewFile::write(std::string_view bytes) {
  return with_context(name_, write_all(draft_.get(), bytes));
}

Result<void> NewFile::stamp(mode_t mode, Duration since_1970) {
  const timespec time{.tv_sec = since_1970 / 1s, .tv_nsec = (since_1970 % 1s).count()};
  TRY(sys(fchmod(draft_.get(), mode), "set the mode of {}", name_));
  return sys(futimens(draft_.get(), std::array{time, time}.data()), "set the time of {}", name_);
}

Result<void> NewFile::commit() {
  draft_.close();
  TRY(with_kind(
      ErrorKind::io_failed,
      sys(renameat(folder_.get(), draft_name_.c_str(), folder_.get(), name_.c_str()), "write {}", name_)));
  folder_.close();
  return {};
}

Result<void> replace_file(Fd folder, std::string name, std::string_view content, mode_t mode) {
  NewFile file = TRY(NewFile::create(std::move(folder), std::move(name), mode));
  TRY(file.write(content));
  return file.commit();
}

Result<void> replace_file(const std::string& path, std::string_view content) {
  return replace_file(TRY(open_folder(parent_of(path))), base_name(path), content);
}

}  // namespace stockade
