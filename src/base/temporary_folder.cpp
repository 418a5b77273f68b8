#include "base/temporary_folder.h"

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"

namespace stockade {

Result<std::unique_ptr<TemporaryFolder>> TemporaryFolder::make(const std::string& state_folder,
                                                               std::string_view part) {
  constexpr std::string_view remedy = "Set state_folder in the configuration to a writable folder.";
  Fd parent = TRY(with_kind(ErrorKind::setup_failed, open_folder(state_folder), remedy));
  for (const OwnedFolder& left : abandoned_folders(parent.get())) {
    if (lstat_at(std::string(part), left.fd())) best_effort(empty_folder(left.fd()));
  }
  OwnedFolder claim = TRY(with_kind(ErrorKind::setup_failed,
                                    with_context(state_folder, make_locked_folder(parent.get())), remedy));
  std::string path = TRY(real_path(path_from(state_folder, claim.name())));
  auto folder = std::make_unique<TemporaryFolder>(std::move(parent), std::move(claim), std::move(path), part);
  TRY(with_kind(ErrorKind::io_failed, make_folders(folder->part_path(), 0777)));
  return folder;
}

TemporaryFolder::TemporaryFolder(Fd parent, OwnedFolder claim, std::string path, std::string_view part)
    : parent_(std::move(parent)),
      claim_(std::move(claim)),
      path_(std::move(path)),
      part_path_(path_from(path_, part)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): fmt throws only for a bad format, which would not compile
TemporaryFolder::~TemporaryFolder() { best_effort(empty_folder(claim_.fd())); }

}  // namespace stockade
