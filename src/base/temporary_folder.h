// A private folder in the state folder, for the length of a command.
#pragma once

#include <memory>

#include "base/locked_folder.h"

namespace stockade {

// It is removed with its contents at the end. If its maker is killed, the next to make one removes it.
class TemporaryFolder : Immovable {
 public:
  // It starts with one empty folder named `part`, which tells it from the locked folders of a launcher.
  static Result<std::unique_ptr<TemporaryFolder>> make(const std::string& state_folder,
                                                       std::string_view part);
  TemporaryFolder(Fd parent, OwnedFolder claim, std::string path, std::string_view part);
  ~TemporaryFolder();

  // Both are real paths.
  const std::string& path() const { return path_; }
  const std::string& part_path() const { return part_path_; }

 private:
  Fd parent_;
  OwnedFolder claim_;
  std::string path_;
  std::string part_path_;
};

}  // namespace stockade
